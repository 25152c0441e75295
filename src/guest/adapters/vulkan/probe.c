/* A small program that lists the Vulkan devices, for `pitot doctor`. It is a process of its own because a broken driver
 * may crash or hang it. It prints a finding a line: a verdict, a space, and the text. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <vulkan/vulkan_core.h>

enum {
    MAX_DEVICES = 64,
    PATIENCE_SECONDS = 20,
};

#define CALL(function) ((PFN_##function)dlsym(loader, #function))

static int is_pitots_layer(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return strstr(library->dlpi_name, "/libpitot-vulkan.so") != NULL;
}

int main(void)
{
    alarm(PATIENCE_SECONDS);
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!loader)
        return puts("absent there is no Vulkan loader; on Debian, install libvulkan1") < 0;
    VkInstance instance;
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    if (CALL(vkCreateInstance)(&info, NULL, &instance) != VK_SUCCESS ||
        CALL(vkEnumeratePhysicalDevices)(instance, &count, devices) < 0 || !count)
        return puts("absent the loader finds no device; install your driver, or mesa-vulkan-drivers for the CPU") < 0;
    if (!dl_iterate_phdr(is_pitots_layer, NULL))
        puts("PROBLEM the loader leaves Pitot's layer out; if a vk_loader_settings.json lists layers, add an entry "
             "with the control 'unordered_layer_location', and unset PITOT_NO_VULKAN_LAYER");
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        VkPhysicalDeviceFeatures features;
        CALL(vkGetPhysicalDeviceProperties)(devices[i], &properties);
        CALL(vkGetPhysicalDeviceFeatures)(devices[i], &features);
        printf("ok device %s: timestamps on %s compute queues, and %s\n", properties.deviceName,
               properties.limits.timestampComputeAndGraphics ? "all" : "not all",
               features.pipelineStatisticsQuery ? "the counter 'invocations'" : "no counters");
    }
    CALL(vkDestroyInstance)(instance, NULL);
    return 0;
}
