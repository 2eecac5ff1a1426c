/* With -DSTUB, the library of empty calls that HPCToolkit's users link; otherwise such a user. */
#include "../common/site.h"

#ifdef STUB
void hpctoolkit_sampling_start(void) {}
void hpctoolkit_sampling_stop_(void) {}
void hpctoolkit_sampling_start__(void) {}
int hpctoolkit_sampling_is_active(void) { return 0; }
#else
void hpctoolkit_sampling_start(void), hpctoolkit_sampling_stop_(void);
void hpctoolkit_sampling_start__(void);
int hpctoolkit_sampling_is_active(void);

int main(void) {
    int before = hpctoolkit_sampling_is_active();
    keep(malloc(1));
    hpctoolkit_sampling_start();
    int during = hpctoolkit_sampling_is_active();
    keep(malloc(20));
    hpctoolkit_sampling_stop_();
    keep(malloc(300));
    hpctoolkit_sampling_start__();
    keep(malloc(4000));
    hpctoolkit_sampling_stop_();
    printf("%d %d\n", before, during);
}
#endif
