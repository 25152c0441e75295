/* A small program that tries the CUDA driver and CUPTI, for `pitot doctor`. It is a process of its own because a broken
 * driver may crash or hang it. It prints a finding a line: a verdict, a space, and the text. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/cuda/library.h"

enum {
    NAME_BYTES = 256,
    PATIENCE_SECONDS = 20,
};

#define FIND(function) ((__typeof__(function) *)dlsym(driver, #function))

/* False if there is none. */
static bool list_devices(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || !FIND(cuInit) || !FIND(cuDeviceGetCount) || !FIND(cuDeviceGet) || !FIND(cuDeviceGetName)) {
        puts("absent there is no NVIDIA driver (libcuda.so.1)");
        return false;
    }
    int count = 0;
    CUresult result = FIND(cuInit)(0);
    if (result == CUDA_SUCCESS)
        result = FIND(cuDeviceGetCount)(&count);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        puts("absent libcuda.so.1 is the toolkit's stub, and no driver; take its folder out of LD_LIBRARY_PATH");
    else if (result != CUDA_SUCCESS || !count)
        printf("absent the NVIDIA driver finds no device (CUresult %d); check nvidia-smi and CUDA_VISIBLE_DEVICES\n",
               (int)result);
    for (int i = 0; i < count; i++) {
        CUdevice device;
        char name[NAME_BYTES];
        if (FIND(cuDeviceGet)(&device, i) == CUDA_SUCCESS &&
            FIND(cuDeviceGetName)(name, sizeof name, device) == CUDA_SUCCESS)
            printf("ok device %s\n", name);
    }
    return count > 0;
}

static void CUPTIAPI ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)user;
    (void)domain;
    (void)id;
    (void)data;
}

int main(void)
{
    alarm(PATIENCE_SECONDS);
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    if (injected && !strstr(injected, "libpitot-cuda"))
        printf("PROBLEM CUDA_INJECTION64_PATH names another tool, %s; unset it\n", injected);
    unsetenv("CUDA_INJECTION64_PATH"); /* the adapter would take CUPTI's one subscription */
    if (!list_devices())
        return 0;
    struct message why;
    CUpti_SubscriberHandle subscriber;
    if (cupti_open(&why) && cupti_subscribe(&subscriber, ignore, &why) && cupti_has_known_records(&why))
        printf("ok %s, of API version %u, takes Pitot's subscription\n", cupti.path, cupti.version);
    else
        printf("PROBLEM %s\n", why.text);
    return 0;
}
