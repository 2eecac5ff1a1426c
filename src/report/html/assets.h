/* assets.h: the files of web/, which cmake/embed.cmake turns into C. */
#pragma once

struct asset {
    const char *name; /* its path below web/src */
    const unsigned char *text;
};

/* Ends with a row of zeros. */
extern const struct asset page_assets[];
