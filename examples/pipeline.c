/* A runtime that says more of its work: attributes, a dependency, a size that it learns late, and a series.
 *
 *   cc pipeline.c $(pkg-config --cflags --libs pitot) -o pipeline
 *   pitot record -o run.pitot -- ./pipeline
 */
#include <pitot/runtime.h>

static pitot_runtime *runtime;
static pitot_device *device;

/* Stands for the device's work. Returns the id by which later work can name the command. */
static uint64_t run(pitot_span span)
{
    uint64_t id = pitot_span_id(span);
    pitot_device_times times = {.start_ns = pitot_ticks_to_ns(pitot_ticks())};
    times.end_ns = pitot_ticks_to_ns(pitot_ticks());
    pitot_span_end(span, PITOT_STATE_DONE, &times);
    return id;
}

int main(void)
{
    pitot_runtime_register(
        &(pitot_runtime_info){.size = sizeof(pitot_runtime_info), .name = "pipeline", .handle = &runtime});
    pitot_device_add(runtime, &(pitot_device_info){.size = sizeof(pitot_device_info), .name = "codec"}, &device);
    pitot_copy_info upload = {.size = sizeof upload, .device = device, .direction = PITOT_COPY_TO_DEVICE};
    pitot_dispatch_info decode = {.size = sizeof decode, .device = device};
    pitot_queue_add(device, &upload.queue);
    pitot_queue_add(device, &decode.queue);
    pitot_name_intern("decode", &decode.name);
    pitot_kernel_annotate(decode.name, &(pitot_attribute){"format", PITOT_TYPE_STRING, .text = "av1"}, 1);

    for (int frame = 0; frame < 2; frame++) {
        pitot_span span;
        pitot_copy_begin(&upload, &span);
        pitot_span_amend(span, &(pitot_amendment){.size = sizeof(pitot_amendment), .bytes = 4096});
        uint64_t uploaded = run(span);

        pitot_dispatch_begin(&decode, &span);
        pitot_span_annotate(span, &(pitot_attribute){"frame", PITOT_TYPE_SIGNED, .integer = frame}, 1);
        pitot_span_add_dependency(span, uploaded);
        run(span);
        pitot_series_add(runtime, device, "frames_decoded", frame + 1, 0);
    }
    return 0;
}
