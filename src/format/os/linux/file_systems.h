/* file_systems.h: what becomes of a shared mapping on each kind of file system. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/statfs.h>

#define TYPE_BTRFS 0x9123683eU
#define TYPE_OVERLAYFS 0x794c7630U

enum file_system {
    /* A mapping keeps the file's lock, and a page that has a block can always be written. */
    FILE_SYSTEM_PLAIN,
    /* A page needs a new block after each writeback, so a store to it on a full disk is SIGBUS. */
    FILE_SYSTEM_COPY_ON_WRITE,
    /* A store may stall, or be SIGBUS if the server goes away. Other hosts see the file. */
    FILE_SYSTEM_NETWORK,
    /* FUSE: the same, and it may refuse the mapping. */
    FILE_SYSTEM_USER_SPACE,
    FILE_SYSTEM_OTHER,
};

static inline enum file_system file_system_of(const struct statfs *status) {
    switch ((uint32_t)status->f_type) {
    case 0xef53:     /* ext2 to ext4 */
    case 0x58465342: /* XFS */
    case 0x01021994: /* tmpfs */ return FILE_SYSTEM_PLAIN;
    case TYPE_BTRFS:
    case 0xca451a4e: /* bcachefs */
    case 0x2fc12fc1: /* ZFS */
    case 0x3434:     /* NILFS */
    case 0x24051905: /* UBIFS */ return FILE_SYSTEM_COPY_ON_WRITE;
    case 0x6969:     /* NFS */
    case 0x0bd00bd0: /* Lustre */
    case 0x47504653: /* GPFS */
    case 0x19830326: /* BeeGFS */
    case 0x00c36400: /* Ceph */
    case 0xaad7aaea: /* PanFS */
    case 0xff534d42: /* CIFS */
    case 0xfe534d42: /* SMB2 */
    case 0x5346414f: /* OpenAFS */
    case 0x6b414653: /* kAFS */
    case 0x01161970: /* GFS2 */
    case 0x7461636f: /* OCFS2 */
    case 0x01021997: /* 9P */ return FILE_SYSTEM_NETWORK;
    case 0x65735546: return FILE_SYSTEM_USER_SPACE;
    /* overlayfs hides its upper layer's type but passes on its counts, and btrfs counts no inodes.
     */
    case TYPE_OVERLAYFS: return status->f_files ? FILE_SYSTEM_OTHER : FILE_SYSTEM_COPY_ON_WRITE;
    default: return FILE_SYSTEM_OTHER;
    }
}

/* A place to stage in is sought with this many bytes free, and then with ever fewer. */
enum { STAGING_ROOM = 256 << 20, STAGING_ROOM_STEP = 16, MIN_STAGING_ROOM = 1 << 20 };

static inline bool file_system_is_safe(const struct statfs *status) {
    enum file_system kind = file_system_of(status);
    return kind == FILE_SYSTEM_PLAIN || kind == FILE_SYSTEM_OTHER;
}

/* One that has no limit, as ramfs, counts no blocks. */
static inline bool file_system_can_stage(const struct statfs *status, uint64_t room) {
    return file_system_is_safe(status) &&
           (!status->f_blocks || (uint64_t)status->f_bavail * (uint64_t)status->f_bsize >= room);
}

/* Since Linux 6.17, a mapped page of a btrfs file that is marked NOCOW can be rewritten on a full
 * disk, unless a snapshot shares it or the metadata is full too. That is less safe than staging,
 * and is for containers, whose local storage goes when they are killed. `release` is uname's. */
static inline bool file_system_can_overwrite(const struct statfs *status, const char *release) {
    unsigned version[2] = {0};
    for (size_t i = 0; i < 2; i++, release += *release == '.')
        while (*release >= '0' && *release <= '9')
            version[i] = version[i] * 10 + (unsigned)(*release++ - '0');
    uint32_t type = (uint32_t)status->f_type;
    return (type == TYPE_BTRFS || (type == TYPE_OVERLAYFS && !status->f_files)) &&
           (version[0] > 6 || (version[0] == 6 && version[1] >= 17));
}
