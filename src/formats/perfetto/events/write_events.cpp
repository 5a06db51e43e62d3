#include "formats/perfetto/events/write_events.hpp"

#include "formats/perfetto/events/definitions.hpp"
#include "formats/perfetto/events/kernel_packets.hpp"
#include "formats/perfetto/events/log_lines.hpp"
#include "formats/perfetto/events/sample_packets.hpp"

namespace tracebraid::perfetto {
namespace events {
namespace {

/// TrackEvent.
namespace track_event {
constexpr std::uint32_t category_iid = 3;
constexpr std::uint32_t type = 9;
constexpr std::uint32_t name_iid = 10;
constexpr std::uint32_t track_uuid = 11;
constexpr std::uint32_t counter_value = 44;
constexpr std::uint32_t flow_id = 47;

/// By Mark::Kind.
constexpr std::uint32_t types[] = {3, 1, 2, 4};
}  // namespace track_event

/// A run of activity on its way to a worker.
struct Parcel {
  meaning::Activity activity;
  std::vector<Prepared> prepared;  // For each mark.
  TextBuffer definitions;
};

void write_mark(ProtoWriter& out, const Layout& layout, const meaning::Activity& activity,
                const meaning::Mark& mark, const Prepared& prepared) {
  using Kind = meaning::Mark::Kind;
  // Flow ids come from the upper half of the range, and track uuids from the lower.
  constexpr std::uint64_t first_flow = std::uint64_t{1} << 39U;

  out.number(packet::sequence_flags, packet::needs_state);
  const std::size_t start = out.open(packet::track_event);
  char* at = out.buffer().room(4 * number_room);
  at = put_number(at, track_event::type, track_event::types[static_cast<std::size_t>(mark.kind)]);
  at = put_number(at, track_event::track_uuid, track_uuid(layout, mark.track));
  if (mark.kind == Kind::instant || mark.kind == Kind::begin) {
    at = put_number(at, track_event::category_iid, interned_id(prepared.category));
    at = put_number(at, track_event::name_iid, interned_id(mark.name));
  }
  out.buffer().commit(at);
  if (mark.kind == Kind::counter) {
    out.real(track_event::counter_value, mark.value);
  }
  for (std::uint32_t flow = 0; flow < mark.arrow_count; ++flow) {
    out.fixed64(track_event::flow_id,
                layout.own_ids + first_flow + activity.arrows[mark.first_arrow + flow]);
  }
  write_annotations(out, mark, *prepared.plan, prepared.on_thread);
  out.close(start);
}

void encode(Parcel& parcel, const Layout& layout, TextBuffer& packets) {
  meaning::Activity& activity = parcel.activity;
  ProtoWriter out(packets);
  write_identities(out, layout, activity.identities);
  out.raw(view(parcel.definitions));
  write_kernel_actions(out, layout, activity.kernel);
  for (std::size_t index = 0; index < activity.marks.size(); ++index) {
    const meaning::Mark& mark = activity.marks[index];
    const Prepared& prepared = parcel.prepared[index];
    write_packet(out, layout, prepared.machine, mark.time,
                 [&] { write_mark(out, layout, activity, mark, prepared); });
  }
  activity.clear();
}

/// Interprets on this thread, in order, and leaves the encoding to the workers.
class Converter {
public:
  Converter(const Braid& braid, const Layout& layout, PacketSink& sink)
      : layout_(layout),
        sink_(sink),
        interpreter_(braid, request(braid, layout)),
        definitions_(braid, layout, interpreter_),
        log_lines_(interpreter_.model(), layout),
        samples_(layout, interpreter_),
        parcels_(sink.most_pending() + 1) {
    interpreter_.observe(log_lines_);
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { sink_.abandon(); }

  void run() {
    for (std::size_t turn = 0;; ++turn) {
      Parcel& parcel = parcels_[turn % parcels_.size()];
      if (!interpreter_.next(parcel.activity)) {
        break;
      }
      parcel.prepared.clear();
      parcel.definitions.clear();
      ProtoWriter out(parcel.definitions);
      for (const meaning::Mark& mark : parcel.activity.marks) {
        parcel.prepared.push_back(definitions_.prepare(mark, out));
      }
      log_lines_.flush(out);
      samples_.write(parcel.activity, out);
      sink_.submit([this, &parcel](TextBuffer& packets) { encode(parcel, layout_, packets); });
    }
    sink_.drain();
  }

private:
  static meaning::Interpreter::Request request(const Braid& braid, const Layout& layout) {
    meaning::Interpreter::Request request{{.marks = true, .samples = true}, braid.selection()};
    request.resumes_as = "Perfetto";
    for (std::uint32_t source = 0; source < braid.sources().size(); ++source) {
      if (braid.selection().sources[source] && layout.machine_of(source) == 0) {
        request.arrow_machine = layout.hosts.of(source, 0);
      }
      request.passed_on.push_back(is_perfetto(*braid.sources()[source]));
    }
    return request;
  }

  const Layout& layout_;
  PacketSink& sink_;
  meaning::Interpreter interpreter_;
  Definitions definitions_;
  LogLines log_lines_;
  SamplePackets samples_;
  std::vector<Parcel> parcels_;  // One more than can be with the workers.
};

}  // namespace
}  // namespace events

void write_events(const Braid& braid, const Layout& layout, PacketSink& sink) {
  events::Converter(braid, layout, sink).run();
}

}  // namespace tracebraid::perfetto
