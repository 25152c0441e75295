/* The Vulkan adapter's entry points as a layer, and its instances. */
#include "adapters/vulkan/devices.h"

#include <string.h>

#include "adapters/vulkan/recordings.h"

enum {
    LOADER_INTERFACE_VERSION = 2
};

pitot_runtime *vulkan_runtime;
owner_list vulkan_instances;

void vulkan_warn(const char *message)
{
    (void)pitot_runtime_warn(vulkan_runtime, message);
}

bool owner_add(owner_list *list, const void *handle, void *owner)
{
    struct owner_entry *entry = atomic_load(list);
    for (const void *unused = NULL; entry && !atomic_compare_exchange_strong(&entry->key, &unused, entry);
         unused = NULL)
        entry = entry->next;
    if (!entry) {
        entry = malloc(sizeof *entry);
        if (!entry)
            return false;
        *entry = (struct owner_entry){.key = entry, .next = atomic_load(list)};
        while (!atomic_compare_exchange_weak(list, &entry->next, entry))
            continue;
    }
    entry->owner = owner;
    atomic_store(&entry->key, *(const void *const *)handle);
    return true;
}

void owner_remove(owner_list *list, const void *handle)
{
    for (struct owner_entry *entry = atomic_load(list); entry; entry = entry->next) {
        if (atomic_load(&entry->key) == *(const void *const *)handle)
            atomic_store(&entry->key, NULL);
    }
}

const void *chain_find(const void *next, VkStructureType type)
{
    const VkBaseInStructure *structure = next;
    while (structure && structure->sType != type)
        structure = structure->pNext;
    return structure;
}

void *chain_find_loaders(const void *next, VkStructureType type, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *info = chain_find(next, type); /* the instance's begins alike */
    while (info && info->function != function)
        info = chain_find(info->pNext, type);
    return (void *)info;
}

bool names_include(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}

VkResult instance_create(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link =
        chain_find_loaders(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    struct instance *instance = link ? calloc(1, sizeof *instance) : NULL;
    if (!instance)
        return VK_ERROR_INITIALIZATION_FAILED;
    instance->find_next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)instance->find_next(NULL, "vkCreateInstance"))(info, allocator, handle);
    if (result != VK_SUCCESS) {
        free(instance);
        return result;
    }

    instance->handle = *handle;
    instance->has_properties_2 = (info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1) ||
                                 names_include(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                                               VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
    for (const struct vulkan_command *each = vulkan_commands; each < vulkan_commands + vulkan_command_count; each++) {
        if (!each->is_of_device)
            *table_slot(&instance->next, each) = instance->find_next(*handle, each->name);
    }
    if (owner_add(&vulkan_instances, *handle, instance))
        return VK_SUCCESS;
    ((PFN_vkDestroyInstance)instance->find_next(*handle, "vkDestroyInstance"))(*handle, allocator);
    free(instance);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void instance_destroy(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct instance *instance = instance_of(handle);
    owner_remove(&vulkan_instances, handle);
    instance->next.vkDestroyInstance(handle, allocator);
    free(instance);
}

static int compare_names(const void *name, const void *command)
{
    return strcmp(name, ((const struct vulkan_command *)command)->name);
}

/* With headers that lack it, it is no call in the trace, but later dispatches must still not be the old pipeline's. */
static void bind_shaders(VkCommandBuffer buffer, uint32_t count, const VkShaderStageFlagBits *stages,
                         const void *shaders)
{
    struct device *device = device_of(buffer);
    device->next_bind_shaders(buffer, count, stages, shaders);
    recording_bind_shaders(device, buffer, count, stages);
}

/* Ours, for a command that we know and that exists below. */
static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction next)
{
    const struct vulkan_command *command =
        bsearch(name, vulkan_commands, vulkan_command_count, sizeof *command, compare_names);
    if (!command && next && strcmp(name, BIND_SHADERS_NAME) == 0)
        return (PFN_vkVoidFunction)bind_shaders;
    return command && next ? command->entry : next;
}

static PFN_vkVoidFunction find_for_device(VkDevice handle, const char *name)
{
    const struct device *device = device_of(handle);
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)find_for_device;
    if (device->hides_calibration && strcmp(name, "vkGetCalibratedTimestampsEXT") == 0)
        return NULL;
    return wrap(name, device->find_next(handle, name));
}

static PFN_vkVoidFunction find_for_instance(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)find_for_instance;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)find_for_device;
    /* The layer above asks for these two before it has a handle to ask with. */
    if (strcmp(name, "vkCreateInstance") == 0 || strcmp(name, "vkCreateDevice") == 0)
        return wrap(name, (PFN_vkVoidFunction)find_for_instance);
    return handle ? wrap(name, instance_of(handle)->find_next(handle, name)) : NULL;
}

PITOT_API VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->loaderLayerInterfaceVersion < LOADER_INTERFACE_VERSION)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = LOADER_INTERFACE_VERSION;
    pVersionStruct->pfnGetInstanceProcAddr = find_for_instance;
    pVersionStruct->pfnGetDeviceProcAddr = find_for_device;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
