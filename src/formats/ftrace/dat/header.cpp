#include "formats/ftrace/dat/header.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdlib>
#include <set>

#include "base/text.hpp"
#include "formats/ftrace/cursor.hpp"
#include "formats/ftrace/dat/unlisted_cpus.hpp"

namespace tracebraid::ftrace {
namespace {

/// In version 7, an option that points to a section has the section's number.
enum class Option : std::uint16_t {
  done = 0,
  date = 1,
  buffer = 3,
  trace_clock = 4,
  uname = 5,
  offset = 7,
  version = 9,
  trace_id = 11,
  time_shift = 12,
  tsc_to_nanoseconds = 14,
  header_info = 16,
  ftrace_events = 17,
  event_formats = 18,
  kallsyms = 19,
  printk = 20,
  command_lines = 21,
  buffer_text = 22,
};

constexpr std::string_view latency_cause =
    "it holds the text of a latency tracer. Save `trace-cmd report` of it, and name that";

std::uint32_t checked_page_size(std::uint32_t size) {
  constexpr std::uint32_t smallest = 1U << 8U;
  constexpr std::uint32_t largest = 1U << 24U;
  if (!std::has_single_bit(size) || size < smallest || size > largest) {
    throw BadHeader{fmt::format("{} is no size of a page", size)};
  }
  return size;
}

/// Of "local [global] counter", as tracefs shows the choice.
std::string chosen_clock(std::string_view choices) {
  const std::size_t open = choices.find('[');
  const std::string_view name = open == choices.npos ? choices : choices.substr(open + 1);
  return std::string(trim(name.substr(0, name.find_first_of(std::string_view("]\0", 2)))));
}

class HeaderReader {
public:
  HeaderReader(const InputFile& file, Diagnostics& diagnostics)
      : file_(file), diagnostics_(diagnostics) {}

  DatHeader read() {
    try {
      FieldReader in = read_start();
      header_.version == "6" ? read_version_6(in) : read_version_7(in);
    } catch (const BadHeader& error) {
      const bool has_unlisted = salvage_unlisted_buffer();
      const Problem problem{
          .severity = Severity::damage,
          .code = "ftrace.bad_header",
          .file = file_.name(),
          .cause = "cannot read all of the header of this trace.dat: " + error.cause,
          .advice =
              has_unlisted
                  ? "The pages of the last buffer are read. Their CPUs are numbered in their "
                    "order, which is wrong if one recorded nothing or began after another ended"
                  : "If trace-cmd was stopped while it wrote the file, join the files "
                    "trace.dat.cpu* with trace-cmd restore"};
      if (header_.instances.empty() || header_.formats.empty()) {
        refuse(problem);
      }
      diagnostics_.report(problem);
    }
    return std::move(header_);
  }

private:
  [[nodiscard]] FieldReader at(std::uint64_t offset) const {
    return {file_, offset, header_.kernel.is_big_endian};
  }

  FieldReader read_start() {
    FieldReader start = at(dat_magic.size());
    header_.version = start.text();
    if (header_.version != "6" && header_.version != "7") {
      refuse({.file = file_.name(),
              .cause = fmt::format("this trace.dat has version \"{}\", and 6 and 7 are read",
                                   header_.version.substr(0, 8)),
              .advice = "Convert it with: trace-cmd convert --file-version 7"});
    }
    header_.kernel.is_big_endian = start.number<std::uint8_t>() != 0;
    header_.kernel.long_size = start.number<std::uint8_t>() == 4 ? 4 : 8;
    FieldReader in = at(start.offset());
    page_size_ = checked_page_size(in.number<std::uint32_t>());
    return in;
  }

  void read_version_6(FieldReader& in) {
    for (const Option part : {Option::header_info, Option::ftrace_events, Option::event_formats,
                              Option::kallsyms, Option::printk, Option::command_lines}) {
      read_part(part, in);
    }
    cpus_ = in.number<std::uint32_t>();
    std::string next(in.bytes(10));
    if (next.starts_with("options")) {
      for (auto id = in.number<std::uint16_t>(); id != 0; id = in.number<std::uint16_t>()) {
        read_option(Option{id}, in.part(in.number<std::uint32_t>()));
      }
      next = in.bytes(10);
    }
    read_flyrecord(next, in, {});
    for (const auto& [name, offset] : named_buffers_) {
      FieldReader buffer = at(offset);
      read_flyrecord(std::string(buffer.bytes(10)), buffer, name);
    }
  }

  void read_flyrecord(std::string_view label, FieldReader& in, const std::string& name) {
    if (!label.starts_with("flyrecord")) {
      throw BadHeader{std::string(label.starts_with("latency") ? latency_cause
                                                               : "the list of buffers is missing")};
    }
    Instance instance{.name = name, .clock = clock_.value_or(""), .page_size = page_size_};
    for (std::uint32_t cpu = 0; cpu < cpus_; ++cpu) {
      add_cpu(instance, cpu, in);
    }
    if (clock_) {
      instance.clock = chosen_clock(in.counted_bytes<std::uint64_t>());
    }
    header_.instances.push_back(std::move(instance));
  }

  static void add_cpu(Instance& instance, std::uint32_t cpu, FieldReader& in) {
    const auto offset = in.number<std::uint64_t>();
    const auto size = in.number<std::uint64_t>();
    if (size != 0) {
      instance.cpus.push_back({cpu, {offset, offset + std::min(size, ~offset)}});
    }
  }

  void read_version_7(FieldReader& in) {
    const std::string compression = in.text();
    in.text();  // Its version.
    if (compression != "none" && compression != "zlib" && compression != "zstd") {
      throw BadHeader{fmt::format("\"{}\" is no known compression", compression.substr(0, 16))};
    }
    header_.compression = compression == "zlib"   ? Compression::zlib
                          : compression == "zstd" ? Compression::zstd
                                                  : Compression::none;
    std::set<std::uint64_t> seen{0};
    for (auto offset = in.number<std::uint64_t>(); seen.insert(offset).second;) {
      const std::uint64_t start = offset;
      FieldReader options = section(start, Option::done);
      for (Option id = Option::buffer; id != Option::done;) {
        id = Option{options.number<std::uint16_t>()};
        FieldReader content = options.part(options.number<std::uint32_t>());
        if (id == Option::done) {
          offset = content.number<std::uint64_t>();
        } else {
          read_option(id, content);
        }
      }
      after_options_ = section_content(start).end;
    }
    if (header_.instances.empty()) {
      throw BadHeader{"the list of buffers is missing"};
    }
  }

  /// As far as the file has it. A section that was never finished has no size.
  [[nodiscard]] ByteRange section_content(std::uint64_t offset) const {
    FieldReader in = at(offset + 8);
    const auto size = in.number<std::uint64_t>();
    return {in.offset(), in.offset() + (size == 0 ? in.left() : std::min(size, in.left()))};
  }

  /// trace-cmd writes options before each buffer, so the last that could be read lead to one.
  bool salvage_unlisted_buffer() {
    if (after_options_ == 0) {
      return false;
    }
    try {
      FieldReader in = at(after_options_);
      const std::size_t number = header_.instances.size();
      Instance instance{.name = number == 0 ? "" : fmt::format("instance{}", number),
                        .clock = clock_.value_or(""),
                        .page_size = page_size_,
                        .is_compressed = read_section_head(in, Option::buffer)};
      instance.cpus = find_unlisted_cpus(file_, section_content(after_options_), instance,
                                         header_.kernel.is_big_endian);
      header_.instances.push_back(std::move(instance));
      return true;
    } catch (const BadHeader&) {
      return false;
    }
  }

  /// Reads a section's head, and returns whether its content is compressed.
  static bool read_section_head(FieldReader& in, Option id) {
    const Option found{in.number<std::uint16_t>()};
    const bool is_compressed = (in.number<std::uint16_t>() & 1U) != 0;
    in.number<std::uint32_t>();  // Its description.
    if (found != id) {
      throw BadHeader{fmt::format("section {} is not where it should be", static_cast<int>(id))};
    }
    return is_compressed;
  }

  [[nodiscard]] FieldReader section(std::uint64_t offset, Option id) const {
    FieldReader in = at(offset);
    const bool is_compressed = read_section_head(in, id);
    const auto size = in.number<std::uint64_t>();
    if (!is_compressed) {
      return in.part(size);
    }
    const auto packed_size = in.number<std::uint32_t>();
    const auto plain_size = in.number<std::uint32_t>();
    std::optional<std::string> plain =
        decompress(header_.compression, in.bytes(packed_size), plain_size);
    if (!plain) {
      throw BadHeader{fmt::format("section {} does not decompress", static_cast<int>(id))};
    }
    return in.in_memory(std::move(*plain));
  }

  void read_option(Option id, FieldReader in) {
    const auto integer = [&] { return std::strtoull(in.text().c_str(), nullptr, 0); };
    const auto shift_by = [&](std::uint64_t nanoseconds) {
      header_.offset = static_cast<std::int64_t>(header_.offset + nanoseconds);
    };
    switch (id) {
      case Option::date:
        shift_by(integer() * 1000);
        header_.has_date = true;
        break;
      case Option::offset: shift_by(integer()); break;
      case Option::buffer: read_buffer(in); break;
      case Option::trace_clock: clock_ = chosen_clock(in.bytes(in.left())); break;
      case Option::uname: header_.uname = in.text(); break;
      case Option::version: header_.recorder = in.text(); break;
      case Option::trace_id: header_.trace_id = in.number<std::uint64_t>(); break;
      case Option::time_shift: header_.time_shift.emplace(in); break;
      case Option::tsc_to_nanoseconds:
        header_.tsc_scale = {in.number<std::uint32_t>(), in.number<std::uint32_t>() % 64};
        break;
      case Option::buffer_text: throw BadHeader{std::string(latency_cause)};
      default:
        if (id >= Option::header_info && id <= Option::command_lines && header_.version == "7") {
          FieldReader content = section(in.number<std::uint64_t>(), id);
          read_part(id, content);
        }
    }
  }

  void read_buffer(FieldReader& in) {
    const auto offset = in.number<std::uint64_t>();
    Instance instance{.name = in.text()};
    if (header_.version == "6") {
      named_buffers_.emplace_back(instance.name, offset);
      return;
    }
    instance.clock = chosen_clock(in.text());
    instance.page_size = checked_page_size(in.number<std::uint32_t>());
    for (auto count = in.number<std::uint32_t>(); count != 0; --count) {
      add_cpu(instance, in.number<std::uint32_t>(), in);
    }
    FieldReader data = at(offset);
    instance.is_compressed = read_section_head(data, Option::buffer);
    header_.instances.push_back(std::move(instance));
  }

  void read_part(Option part, FieldReader& in) {
    switch (part) {
      case Option::header_info: read_page_layout(in); break;
      case Option::ftrace_events: read_formats(in); break;
      case Option::event_formats:
        for (auto systems = in.number<std::uint32_t>(); systems != 0; --systems) {
          in.text();
          read_formats(in);
        }
        break;
      case Option::kallsyms:
        header_.kernel.symbols = std::make_shared<Kallsyms>(in.counted_bytes<std::uint32_t>());
        break;
      case Option::printk: header_.kernel.add_strings(in.counted_bytes<std::uint32_t>()); break;
      default: read_command_lines(in.counted_bytes<std::uint64_t>());
    }
  }

  /// The file's start has the size of trace-cmd's own long, and the kernel's may be larger.
  void read_page_layout(FieldReader& in) {
    in.text();
    const std::string_view layout = in.counted_bytes<std::uint64_t>();
    const std::size_t size = layout.find("size:", layout.find(" commit;"));
    if (size != layout.npos) {
      header_.kernel.long_size = layout.substr(size).starts_with("size:4") ? 4 : 8;
    }
    in.text();
    in.counted_bytes<std::uint64_t>();  // The layout of a record's head has never changed.
  }

  void read_formats(FieldReader& in) {
    for (auto count = in.number<std::uint32_t>(); count != 0; --count) {
      header_.formats.emplace_back(in.counted_bytes<std::uint64_t>());
    }
  }

  void read_command_lines(std::string_view text) {
    for (const std::string_view line : lines_of(text)) {
      Cursor in{line};
      if (std::uint64_t tid = 0; in.take_decimal(tid) && in.take(" ")) {
        header_.tasks[static_cast<std::uint32_t>(tid)].name = in.rest;
      }
    }
  }

  const InputFile& file_;
  Diagnostics& diagnostics_;
  DatHeader header_;
  std::uint32_t page_size_ = 0;
  std::optional<std::string> clock_;
  std::uint64_t after_options_ = 0;  // Of version 7: the end of the last whole section of them.
  // Of version 6.
  std::uint32_t cpus_ = 0;
  std::vector<std::pair<std::string, std::uint64_t>> named_buffers_;
};

}  // namespace

DatHeader read_header(const InputFile& file, Diagnostics& diagnostics) {
  return HeaderReader(file, diagnostics).read();
}

}  // namespace tracebraid::ftrace
