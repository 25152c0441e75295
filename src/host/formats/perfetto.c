/* A timeline in Perfetto's protobuf format. */
#include "formats/timelines.h"

#include <string.h>

#include "perfetto.pb-c.h"
#include "support/messages.h"

enum {
    EVENT_SLICE_BEGIN = 1,
    EVENT_SLICE_END = 2,
    EVENT_INSTANT = 3,
    EVENT_COUNTER = 4,
    SEQUENCE_STATE_CLEARED = 1,
    SEQUENCE_NEEDS_STATE = 2,
    UNIT_BYTES = 3,
    SEQUENCE_ID = 1,
    MAX_BYTES_BESIDES_TEXT = 256 + MAX_NOTES * 32, /* a field takes at most 12 */
};

/* Sets an optional number of a message. */
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

struct perfetto {
    FILE *file;
    ARRAY(uint8_t) bytes;
    struct map known_names;
    struct map known_categories;
};

/* `text_bytes` is the length of all its strings. With that bound it need not be measured, which costs as much again. */
static void write_message(struct perfetto *perfetto, const ProtobufCMessage *message, size_t text_bytes)
{
    must(array_reserve(&perfetto->bytes, MAX_BYTES_BESIDES_TEXT + text_bytes));
    fwrite_unlocked(perfetto->bytes.items, 1, protobuf_c_message_pack(message, perfetto->bytes.items), perfetto->file);
}

static void write_packet(struct perfetto *perfetto, Perfetto__TracePacket *packet, size_t text_bytes)
{
    Perfetto__Trace trace = PERFETTO__TRACE__INIT;
    SET(*packet, trusted_packet_sequence_id, SEQUENCE_ID);
    trace.packet = packet;
    write_message(perfetto, &trace.base, text_bytes);
}

/* The viewer knows a process by its pid, and hosts use the same ones. */
static int32_t pid_of(const struct track *track, uint32_t process_track)
{
    return track->pid_repeats ? PID_LIMIT + (int32_t)process_track : track->pid;
}

static void write_track(void *writer, const struct track *track)
{
    Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;
    Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;
    Perfetto__CounterDescriptor counter = PERFETTO__COUNTER_DESCRIPTOR__INIT;
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
    SET(descriptor, uuid, track->number);
    if (track->kind == TRACK_PROCESS) {
        SET(process, pid, pid_of(track, track->number));
        process.process_name = (char *)track->name;
        descriptor.process = &process;
    } else if (track->kind == TRACK_THREAD) {
        SET(thread, pid, pid_of(track, track->process_track));
        SET(thread, tid, track->tid);
        thread.thread_name = (char *)track->name;
        descriptor.thread = &thread;
    } else {
        SET(descriptor, parent_uuid, track->process_track);
        if (track->kind == TRACK_CURVE)
            SET(counter, unit, UNIT_BYTES);
        descriptor.name = (char *)track->name;
        descriptor.counter = track->kind == TRACK_LANE ? NULL : &counter;
    }
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    packet.track_descriptor = &descriptor;
    write_packet(writer, &packet, strlen(track->name));
}

/* Returns the definition to send along, or NULL if the name has been sent before. */
static Perfetto__InternedName *intern(struct map *known, const char *name, Perfetto__InternedName *definition)
{
    if (map_get(known, name_id(name)))
        return NULL;
    must(map_put(known, name_id(name), known));
    perfetto__interned_name__init(definition);
    SET(*definition, iid, name_id(name));
    definition->name = (char *)name;
    return definition;
}

/* Returns the length of its strings. */
static size_t annotate(Perfetto__DebugAnnotation *annotation, const struct note *note)
{
    perfetto__debug_annotation__init(annotation);
    annotation->name = (char *)note->key;
    annotation->string_value = (char *)note->text;
    if (!note->text)
        SET(*annotation, int_value, note->number);
    return strlen(note->key) + (note->text ? strlen(note->text) : 0);
}

static void write_end(struct perfetto *perfetto, const struct slice *slice)
{
    Perfetto__EndEvent event = {PROTOBUF_C_MESSAGE_INIT(&perfetto__end_event__descriptor), .type = EVENT_SLICE_END,
                                .track_uuid = slice->track->number};
    Perfetto__EndPacket packet = {PROTOBUF_C_MESSAGE_INIT(&perfetto__end_packet__descriptor),
                                  .timestamp = (uint64_t)slice->end_ns, .trusted_packet_sequence_id = SEQUENCE_ID,
                                  .track_event = &event};
    Perfetto__EndTrace trace = {PROTOBUF_C_MESSAGE_INIT(&perfetto__end_trace__descriptor), .packet = &packet};
    write_message(perfetto, &trace.base, 0);
}

static void write_new_names(struct perfetto *perfetto, const struct slice *slice)
{
    Perfetto__InternedName name;
    Perfetto__InternedName category;
    Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
    interned.event_name = intern(&perfetto->known_names, slice->name, &name);
    interned.event_category = intern(&perfetto->known_categories, slice->category, &category);
    if (!interned.event_name && !interned.event_category)
        return;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    SET(packet, sequence_flags, SEQUENCE_NEEDS_STATE);
    packet.interned_data = &interned;
    write_packet(perfetto, &packet, strlen(slice->name) + strlen(slice->category));
}

static void write_begin(struct perfetto *perfetto, const struct slice *slice, uint32_t type)
{
    Perfetto__DebugAnnotation annotations[MAX_NOTES];
    Perfetto__DebugAnnotation *annotation_list[MAX_NOTES];
    size_t text_bytes = 0;
    for (size_t i = 0; i < slice->note_count; i++) {
        annotation_list[i] = &annotations[i];
        text_bytes += annotate(&annotations[i], &slice->notes[i]);
    }
    Perfetto__BeginEvent event = {
        PROTOBUF_C_MESSAGE_INIT(&perfetto__begin_event__descriptor),
        .category_iid = name_id(slice->category),
        .n_debug_annotations = slice->note_count,
        .debug_annotations = annotation_list,
        .type = type,
        .name_iid = name_id(slice->name),
        .track_uuid = slice->track->number,
        .has_flow_id = slice->arrow != UNKNOWN,
        .flow_id = (uint64_t)slice->arrow,
    };
    Perfetto__BeginPacket packet = {PROTOBUF_C_MESSAGE_INIT(&perfetto__begin_packet__descriptor),
                                    .timestamp = (uint64_t)slice->start_ns, .trusted_packet_sequence_id = SEQUENCE_ID,
                                    .track_event = &event, .sequence_flags = SEQUENCE_NEEDS_STATE};
    Perfetto__BeginTrace trace = {PROTOBUF_C_MESSAGE_INIT(&perfetto__begin_trace__descriptor), .packet = &packet};
    write_message(perfetto, &trace.base, text_bytes);
}

static void write_slice(void *writer, const struct slice *slice)
{
    bool is_instant = slice->end_ns == slice->start_ns;
    write_new_names(writer, slice);
    write_begin(writer, slice, is_instant ? EVENT_INSTANT : EVENT_SLICE_BEGIN);
    if (!is_instant)
        write_end(writer, slice);
}

static void write_point(struct perfetto *perfetto, Perfetto__TrackEvent *event, const struct track *curve,
                        int64_t time_ns)
{
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    SET(*event, type, EVENT_COUNTER);
    SET(*event, track_uuid, curve->number);
    SET(packet, timestamp, (uint64_t)time_ns);
    packet.track_event = event;
    write_packet(perfetto, &packet, 0);
}

static void write_level(void *writer, const struct track *curve, int64_t time_ns, int64_t bytes)
{
    Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
    SET(event, counter_value, bytes);
    write_point(writer, &event, curve, time_ns);
}

static void write_metric(void *writer, const struct track *curve, int64_t time_ns, double value)
{
    Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
    SET(event, double_counter_value, value);
    write_point(writer, &event, curve, time_ns);
}

void export_perfetto(struct trace *trace, FILE *file)
{
    static const struct timeline_format format = {write_track, write_slice, write_level, write_metric};
    struct perfetto perfetto = {.file = file};
    Perfetto__TracePacket first = PERFETTO__TRACE_PACKET__INIT;
    SET(first, sequence_flags, SEQUENCE_STATE_CLEARED);
    write_packet(&perfetto, &first, 0);
    timeline_write(trace, &format, &perfetto);
    array_free(&perfetto.bytes);
    map_free(&perfetto.known_names, NULL);
    map_free(&perfetto.known_categories, NULL);
}
