/* Preloaded, it makes Linux look like 5.15, where a pidfd does not tell how its process ended. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    PIDFD_REQUESTS = 0xFF
};

__attribute__((visibility("default"))) int uname(struct utsname *name)
{
    int result = (int)syscall(SYS_uname, name);
    memcpy(name->release, "5.15.0", sizeof "5.15.0");
    return result;
}

__attribute__((visibility("default"))) int ioctl(int file, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != PIDFD_REQUESTS)
        return (int)syscall(SYS_ioctl, file, request, argument);
    errno = ENOTTY;
    return -1;
}
