/* What a project links against so that its calls to LeakSanitizer need no sanitizer. */
void __lsan_ignore_object(void) {}
void __lsan_disable(void) {}
void __lsan_enable(void) {}
void __lsan_register_root_region(void) {}
void __lsan_unregister_root_region(void) {}
void __lsan_do_leak_check(void) {}
int __lsan_do_recoverable_leak_check(void) { return 0; }
