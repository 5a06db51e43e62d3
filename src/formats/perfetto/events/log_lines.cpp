#include "formats/perfetto/events/log_lines.hpp"

#include <array>

#include "formats/perfetto/read/packets/schema.hpp"

namespace tracebraid::perfetto::events {
namespace {

/// A line of no known level counts as "info": the panel hides what has no priority.
std::uint32_t android_priority(std::string_view level) {
  constexpr std::uint32_t verbose = 2;
  constexpr std::uint32_t info = 4;
  static constexpr std::array<std::string_view, 6> levels{"verbose", "debug", "info",
                                                          "warning", "error", "fatal"};
  const auto* known = std::ranges::find(levels, level);
  return known == levels.end() ? info
                               : verbose + static_cast<std::uint32_t>(known - levels.begin());
}

/// The message; of a table's row, which may have none, the other fields.
std::string text_to_show(const meaning::Occurrence& event, std::string_view message,
                         std::uint32_t first_other) {
  std::string text(message);
  const std::vector<Field>& fields = event.ref.type().fields;
  for (std::uint32_t slot = first_other; message.empty() && slot < fields.size(); ++slot) {
    text.append(text.empty() ? "" : " ").append(fields[slot].name + "=" + event.label({slot}));
  }
  return text;
}

}  // namespace

LogLines::LogLines(meaning::Model& model, const Layout& layout)
    : Vocabulary(model), layout_(layout) {
  on("*", &LogLines::write);
}

void LogLines::flush(ProtoWriter& out) {
  out.raw(view(packets_));
  packets_.clear();
}

void LogLines::write(meaning::Occurrence& event, const Entry& entry) {
  namespace log = reader::tag::log;
  using reader::field_of;
  if (!event.show) {
    return;
  }
  const std::string_view tag = event.text(entry.tag);
  const std::int32_t pid = event.task_id(event.where.pid);
  ProtoWriter out(packets_);
  const auto write_line = [&] {
    out.signed_number(field_of(log::pid), pid);
    out.signed_number(field_of(log::tid), event.where.tid ? event.task_id(event.where.tid) : pid);
    out.number(field_of(log::timestamp), layout_.stamp(event.time()) + layout_.wall_offset);
    out.bytes(field_of(log::label),
              tag.empty() ? model().braid.sources()[event.source]->description.name : tag);
    out.number(field_of(log::priority), android_priority(event.text(entry.level)));
    out.bytes(field_of(log::message),
              text_to_show(event, event.text(entry.message), entry.message.index + 1));
  };
  write_packet(out, layout_, layout_.machine_by_host[event.machine().id()], event.time(), [&] {
    out.message(reader::payload::android_log,
                [&] { out.message(field_of(log::line), write_line); });
  });
}

}  // namespace tracebraid::perfetto::events
