/* Moves a known number of bytes in each function, by each kind of call. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "../common/site.h"

static char bytes[70000];
static struct iovec parts[] = {{bytes, 100}, {bytes + 100, 23}};
static int file, pair[2];
static FILE *stream;

SITE void plain(void) {
    CHECK(write(file, bytes, 70000) == 70000 && lseek(file, 69000, SEEK_SET) == 69000);
    CHECK(read(file, bytes, 5000) == 1000 && read(file, bytes, 1) == 0);
}

SITE void positioned(void) {
    CHECK(pwrite(file, bytes, 11, 0) == 11 && pread(file, bytes, 7, 0) == 7);
    CHECK(pwritev(file, parts, 2, 0) == 123 && preadv(file, parts, 2, 0) == 123);
}

SITE void failed(void) {
    CHECK(write(-1, bytes, 9) == -1 && errno == EBADF && read(-1, bytes, 9) == -1);
}

SITE void sockets(void) {
    struct mmsghdr messages[2] = {{{.msg_iov = parts, .msg_iovlen = 2}, 0},
                                  {{.msg_iov = parts, .msg_iovlen = 1}, 0}};
    CHECK(send(pair[0], bytes, 40, 0) == 40 && recv(pair[1], bytes, 99, MSG_PEEK) == 40);
    CHECK(recv(pair[1], bytes, 99, 0) == 40);
    CHECK(sendmmsg(pair[0], messages, 2, 0) == 2 && recvmmsg(pair[1], messages, 2, 0, NULL) == 2);
}

SITE void copied(void) { CHECK(sendfile(pair[0], file, &(off_t){0}, 500) == 500); }

SITE void streamed(void) {
    char *line = NULL;
    size_t size = 0;
    CHECK(fprintf(stream, "%d %.1f %s\n", 12, 1.5, "abc") == 11);
    CHECK(fputs(keep("second\n"), stream) >= 0 && fputc('x', stream) == 'x');
    CHECK(fwrite(bytes, 10, 30, stream) == 30);
    rewind(stream);
    CHECK(fgets(bytes, 99, stream) && !strcmp(bytes, "12 1.5 abc\n"));
    CHECK(getline(&line, &size, stream) == 7 && ungetc(fgetc(stream), stream) == 'x');
    CHECK(fgetc(stream) == 'x' && fread(bytes, 10, 99, stream) == 30);
}

SITE void in_memory(void) {
    FILE *memory = fmemopen(bytes, 100, "w");
    CHECK(fwrite(bytes + 200, 1, 50, memory) == 50 && fclose(memory) == 0);
}

int main(int count, char **words) {
    file = open("data", O_RDWR | O_CREAT, 0600);
    stream = tmpfile();
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    plain();
    positioned();
    failed();
    sockets();
    copied();
    streamed();
    in_memory();
    rewind(stream);
    if (count > 1) CHECK(fscanf(stream, "%d", &count) == 1 && count == 12 && words);
    return 0;
}
