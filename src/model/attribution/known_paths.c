#include "model/attribution/known_paths.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/text.h"

/* Patterns are in lower case. ^ and $ stand for the path's ends, * for part of one name, and % for
 * one of its characters. */
static const char *const standard[] = {
    /* C and C++ */
    "/include/c++/", "/include/*/c++/", "/lib*/gcc*/*/*/include*/", "/lib*/clang/*/include/",
    "/libstdc++-v3/", "/libcxx/include/", "/libcxx/src/", "/libcxxabi/src/", "/usr/include/bits/",
    "/usr/include/*-linux-*/bits/", "/mingw-w64-crt/", "/vc/tools/msvc/", "/vctools/crt/",
    "/minkernel/crts/", "/windows kits/",
    /* Rust */
    "^/rustc/", "^./rustc/", "^/rust/deps/", "/usr/src/rustc*/", "/lib/rustlib/",
    "^./library/core/src/", "^./library/alloc/src/", "^./library/std/src/", NULL};

static const char *const packaged[] = {
    /* The system, also inside a sysroot or a container's image */
    "/usr/include/", "/usr/lib/", "/usr/lib32/", "/usr/lib64/", "/usr/libexec/", "/usr/bin/",
    "/usr/sbin/", "/usr/games/", "/usr/share/", "^/lib/", "^/lib32/", "^/lib64/", "^/bin/",
    "^/sbin/", "/usr/local/include/", "/usr/local/lib/", "/usr/local/lib64/", "/usr/local/libexec/",
    "/usr/local/bin/", "/usr/local/sbin/", "^/usr/src/debug/", "^/snap/",
    /* Cross toolchains, and vendors' kits */
    "/sysroot/", "/sysroots/", "/sys-root/", "^/usr/*-linux-*/", "/*-linux-gnu*/include/",
    "/*-linux-musl*/include/", "/*-w64-mingw32/include/", "^/usr/local/cuda*/", "^/usr/local/go/",
    "^/opt/cuda*/", "^/opt/nvidia/", "^/opt/rocm*/", "^/opt/intel/", "^/opt/cray/", "^/opt/rh/",
    "^/opt/ros/",
    /* conda */
    "/anaconda3/", "/miniconda/", "/miniconda3/", "/miniforge/", "/miniforge3/", "/mambaforge/",
    "/micromamba/", "/.conda/", "/opt/conda/", "/conda/envs/", "/mamba/envs/", "/.pixi/",
    "/conda-bld/", "^/usr/local/src/conda/",
    /* Nix, Guix, Spack, EasyBuild, Homebrew, vcpkg and Conan */
    "/nix/store/", "/gnu/store/", "/opt/spack/", "/spack-stage*/", "/.spack-env/",
    "/linux-*/*-*/*-*-%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%/",
    "/linux-*/*-*-%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%/", "/easybuild/software/", "^/cvmfs/",
    "/.linuxbrew/", "/opt/homebrew/", "/usr/local/cellar/", "/vcpkg/installed/",
    "/vcpkg/buildtrees/", "/vcpkg/packages/", "/vcpkg_installed/", "/.conan/data/", "/.conan2/p/",
    /* Interpreters, toolchains and their packages */
    "/site-packages/", "/dist-packages/", "/lib/python3*/", "/.pyenv/", "/python-build.*/",
    "/uv/python/", "/node_modules/", "/.nvm/", "/.rbenv/", "/.rvm/", "/.asdf/", "/mise/installs/",
    "/.sdkman/", "/.julia/", "/rustup/toolchains/", "/.rustup/",
    /* Windows */
    "^%:/windows/", "^%:/program files*/", "/msys64/usr/", "/msys64/mingw%%/", "/msys64/ucrt64/",
    "/msys64/clang64/", "^%:/mingw*/", "/.nuget/packages/", NULL};

/* A package is the directory that follows a match. */
static const char *const vendored[] = {
    "/third_party/", "/third-party/", "/thirdparty/", "/3rdparty/", "/3rd_party/", "/3rd-party/",
    "/vendor/", "/vendored/", "/_deps/", "/.cache/cpm/",
    /* Bazel */
    "^./external/", "^/proc/self/cwd/external/", "/bazel-out/*/bin/external/",
    "/_bazel_*/*/external/",
    /* Cargo, wherever its home is, and Go */
    "/*cargo*/registry/src/*/", "/registry/src/*crates.io-*/", "/registry/src/github.com-*/",
    "/*cargo*/git/checkouts/", "/pkg/mod/*.*/*/",
    /* Libraries that are made to be copied into a project */
    "/*include/nlohmann/", "/sqlite3.c$", "/stb_*.h$", "/catch.hpp$", "/catch_amalgamated.*$",
    "/doctest.h$", "/httplib.h$", "/simdjson.*$", NULL};

static const char *const build_roots[] = {"^./", "^/build/", "^/builddir/", "^/usr/src/*-*.*/",
                                          NULL};

static bool is_separator(char c, bool is_windows) { return c == '/' || (is_windows && c == '\\'); }

char *known_path_normalize(const char *path) {
    bool is_windows = text_is_windows_path(path);
    bool has_drive = is_windows && path[1] == ':';
    /* A compiler on Windows mixes both separators, also in relative paths. */
    bool has_backslashes = is_windows || strchr(path, '\\');
    char *result = xmalloc(strlen(path) + sizeof "./");
    size_t length = 0;
    if (has_drive) {
        result[length++] = (char)tolower((unsigned char)*path);
        result[length++] = ':';
        path += 2;
    } else if (!is_separator(*path, has_backslashes)) {
        result[length++] = '.';
    }
    for (size_t root = length; *path;) {
        size_t size = strcspn(path, has_backslashes ? "/\\" : "/");
        if (size == 2 && text_starts(path, "..")) {
            while (length > root && result[--length] != '/') continue;
        } else if (size > 1 || (size && *path != '.')) {
            result[length++] = '/';
            for (size_t i = 0; i < size; i++)
                result[length++] = (char)(is_windows ? tolower((unsigned char)path[i]) : path[i]);
        }
        path += size + (path[size] != '\0');
    }
    result[length] = '\0';
    return result;
}

/* The end of what the pattern matches at the start of `text`, or NULL. */
static const char *match_here(const char *pattern, const char *text) {
    for (; *pattern; pattern++, text++) {
        if (*pattern == '$') return *text ? NULL : text;
        if (*pattern == '*') {
            const char *end;
            while (!(end = match_here(pattern + 1, text)) && *text && *text != '/') text++;
            return end;
        }
        if (*pattern == '%' ? !*text || *text == '/' : *pattern != tolower((unsigned char)*text))
            return NULL;
    }
    return text;
}

/* Where the last match that starts at `from` or later ends; 0 if there is none. */
static size_t match_end(const char *const *patterns, const char *path, size_t from) {
    const char *last = path;
    for (; *patterns; patterns++) {
        if (**patterns == '^') {
            const char *end = from ? NULL : match_here(*patterns + 1, path);
            if (end && end > last) last = end;
            continue;
        }
        for (const char *at = path + from; (at = strchr(at, '/')); at++) {
            const char *end = match_here(*patterns, at);
            if (end && end > last) last = end;
        }
    }
    return (size_t)(last - path);
}

enum path_kind known_path_kind(const char *path, size_t own) {
    /* Whoever calls /usr/include their own does not mean the C++ library in it. */
    if (match_end(standard, path, 0) > own + 1) return PATH_STANDARD;
    if (match_end(packaged, path, own)) return PATH_PACKAGED;
    return match_end(vendored, path, own) ? PATH_VENDORED : PATH_UNKNOWN;
}

size_t known_path_package(const char *path) {
    size_t in_package = match_end(packaged, path, 0);
    size_t in_vendor = match_end(vendored, path, 0);
    size_t start = in_package > in_vendor ? in_package : in_vendor;
    if (!start || !path[start]) return start;
    const char *end = strchr(path + start, '/');
    return end ? (size_t)(end - path) : start - 1;
}

bool known_path_is_packagers(const char *path) {
    return match_end(build_roots, path, 0) || known_path_kind(path, 0) >= PATH_PACKAGED;
}

bool known_path_is_header(const char *path) {
    static const char *const endings[] = {"",     ".h",   ".hh",  ".hpp", ".hxx", ".h++",
                                          ".inl", ".ipp", ".tcc", ".tpp", ".cuh"};
    const char *ending = strrchr(text_basename(path), '.');
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strcasecmp(ending ? ending : "", endings[i]) == 0) return true;
    return false;
}
