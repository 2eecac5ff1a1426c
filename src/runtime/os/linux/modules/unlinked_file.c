#include "runtime/os/linux/modules/unlinked_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "format/names.h"
#include "runtime/os/linux/syscall.h"

/* MREMAP_DONTUNMAP and MADV_COLD, which older headers lack. */
enum { REMAP_AND_KEEP = 4, ADVICE_COLD = 20 };

static bool is_still_open(const struct os_module_facts *facts) {
    struct stat status = {0};
    return facts->unlinked.descriptor >= 0 &&
           SYSCALL(fstat, facts->unlinked.descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           !status.st_nlink && status.st_ino == facts->unlinked.inode;
}

/* False for a private copy, as a debugger's breakpoint makes. */
static bool is_files_own_page(uintptr_t page) {
    const uint64_t of_file = UINT64_C(1) << 61; /* see the kernel's admin-guide/mm/pagemap */
    uint64_t entry = 0;
    long fd = open_to_read("/proc/thread-self/pagemap");
    if (fd < 0) return false;
    (void)*(volatile const char *)page; /* the entry says nothing of an absent page */
    SYSCALL(pread64, fd, &entry, sizeof entry, page / os_page_size() * sizeof entry);
    SYSCALL(close, fd);
    return entry & of_file;
}

/* Since Linux 5.13 a file's mapping can be moved while the old one stays, to be faulted in again.
 * The new one can then grow over the whole file. The move would unlock a locked page, which is what
 * MADV_COLD refuses. */
static struct address_range map_again(uintptr_t first_page, size_t size) {
    size_t page = os_page_size();
    if (SYSCALL(madvise, first_page, page, ADVICE_COLD) != 0 || !is_files_own_page(first_page))
        return (struct address_range){0};
    long copy = SYSCALL(mremap, first_page, page, page, MREMAP_MAYMOVE | REMAP_AND_KEEP, 0);
    if (syscall_failed(copy)) return (struct address_range){0};
    long whole = SYSCALL(mremap, copy, page, size, MREMAP_MAYMOVE, 0);
    if (!syscall_failed(whole)) return (struct address_range){(uintptr_t)whole, size};
    SYSCALL(munmap, copy, page);
    return (struct address_range){0};
}

bool unlinked_file_open(struct unlinked_file *file, const struct os_module_facts *facts) {
    *file = (struct unlinked_file){.descriptor = -1};
    if (!facts->unlinked.inode) return false;
    if (is_still_open(facts))
        file->descriptor = facts->unlinked.descriptor;
    else if (os_can_spare(facts->record.file_size))
        file->view = map_again(facts->extent.start, facts->record.file_size);
    return file->descriptor >= 0 || file->view.size;
}

/* Through the kernel, as a file that is shorter than it claims would raise SIGBUS. */
bool unlinked_file_read(const struct unlinked_file *file, void *out, size_t size, uint64_t offset) {
    if (file->descriptor >= 0)
        return SYSCALL(pread64, file->descriptor, out, size, offset) == (long)size;
    if (offset > file->view.size || size > file->view.size - offset) return false;
    struct iovec to = {out, size}, from = {(char *)file->view.start + offset, size};
    return SYSCALL(process_vm_readv, os_thread_id(), &to, 1, &from, 1, 0) == (long)size;
}

void unlinked_file_close(struct unlinked_file *file) {
    if (file->view.size) SYSCALL(munmap, file->view.start, file->view.size);
}

size_t os_file_each_piece(const struct os_module_facts *facts, size_t most, os_piece_visitor *visit,
                          void *context) {
    struct unlinked_file file;
    uint64_t total = facts->record.file_size, done = 0;
    if (total > most || !unlinked_file_open(&file, facts)) return 0;
    char bytes[FILE_PIECE_SIZE];
    for (size_t size; done < total; done += size) {
        size = smaller(total - done, sizeof bytes);
        if (!unlinked_file_read(&file, bytes, size, done) || !visit(context, done, bytes, size))
            break;
    }
    unlinked_file_close(&file);
    return done == total ? total : 0;
}
