#include "symbols/md5.h"

#include "base/os/windows/win32.h"

#include <wincrypt.h>

void *md5_buffer(const char *bytes, size_t size, void *digest) {
    HCRYPTPROV provider;
    HCRYPTHASH hash;
    if (!CryptAcquireContextW(&provider, NULL, NULL, PROV_RSA_FULL, CRYPT_VERIFYCONTEXT))
        return digest;
    if (CryptCreateHash(provider, CALG_MD5, 0, 0, &hash)) {
        if (CryptHashData(hash, (const BYTE *)bytes, (DWORD)size, 0))
            CryptGetHashParam(hash, HP_HASHVAL, digest, &(DWORD){MD5_SIZE}, 0);
        CryptDestroyHash(hash);
    }
    CryptReleaseContext(provider, 0);
    return digest;
}
