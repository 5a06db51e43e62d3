#include "formats/ctf/write/write_traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/output_file.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/ctf/spelling.hpp"
#include "formats/ctf/write/stream_file.hpp"
#include "formats/ctf/write/tsdl_text.hpp"
#include "model/gap.hpp"

namespace tracebraid::ctf {
namespace writer {
namespace {

/// How much may wait in the packets of all streams together.
constexpr std::size_t most_waiting_bytes = std::size_t{32} << 20U;

/// A name for a file or folder that is visible, and none of `taken`.
std::string unique_file_name(std::string_view name, std::set<std::string>& taken) {
  constexpr std::size_t longest = 120;
  std::string stem(name.substr(0, longest));
  std::ranges::replace_if(
      stem, [](unsigned char byte) { return byte == '/' || byte < ' '; }, '-');
  if (stem.empty() || stem.starts_with('.')) {
    stem = "_" + stem;
  }
  return claim_name(stem, "-", taken);
}

/// The same for the same timeline, and different for another: a shared UUID says "one clock".
std::string timeline_uuid(const Braid& braid) {
  std::string facts = fmt::format("{} {} {}", braid.extent().first, braid.extent().last,
                                  braid.alignment().reference_source);
  for (const auto& source : braid.sources()) {
    facts += source->description.name;
    for (const Clock& clock : source->description.clocks) {
      facts += clock.identity;
    }
  }
  // 128-bit FNV-1a.
  Uint128 hash = Uint128{0x6C62272E07BB0142} << 64U | 0x62B821756295C58DU;
  for (const char byte : facts) {
    hash = (hash ^ static_cast<std::uint8_t>(byte)) * (Uint128{1} << 88U | 0x13BU);
  }
  const auto bits = [&](unsigned from, unsigned count) {
    return static_cast<std::uint64_t>(hash >> from) & low_bits(count);
  };
  return fmt::format("{:08x}-{:04x}-8{:03x}-8{:03x}-{:012x}", bits(96, 32), bits(80, 16),
                     bits(64, 12), bits(48, 12), bits(0, 48));
}

/// None if no event has a time.
std::optional<OutputClock> output_clock(const Braid& braid) {
  const TimeSpan extent = braid.extent();
  if (extent.first > extent.last) {
    return std::nullopt;
  }
  OutputClock clock{timeline_uuid(braid), 0, braid.alignment().absolute};
  if (extent.first < 0) {
    clock.offset_seconds = extent.first / nanoseconds_per_second - 1;
  }
  // babeltrace2 takes every clock of LTTng for absolute, and refuses to mix that with others.
  for (const auto& source : braid.sources()) {
    for (const Trace& trace : source->description.traces) {
      clock.absolute = clock.absolute || trace.setting("tracer_name").starts_with("lttng");
    }
  }
  return clock;
}

struct OutputTrace {
  std::string folder;  // Inside the output.
  Trace trace;
  Schema schema;
  std::set<std::string> file_names{"metadata", "index"};
  std::int64_t widest_error = 0;
};

/// A stream that was read. It needs a file for each stream class, and another if time goes back.
struct InputStream {
  OutputTrace* trace = nullptr;
  std::string_view name;
  std::vector<StreamFile*> files;
  StreamFile* latest = nullptr;
  std::uint64_t early_lost_events = 0;  // Before its first event.
  Time early_loss_time = no_time;
};

class FolderWriter {
public:
  FolderWriter(const Braid& braid, const PendingOutput& output)
      : braid_(braid), output_(output), streams_(braid.sources().size()) {
    std::set<std::string> folders{"metadata"};
    for (std::uint32_t source = 0; source < streams_.size(); ++source) {
      if (braid.selection().sources[source]) {
        const SourceDescription& description = braid.sources()[source]->description;
        add_source(description, unique_file_name(description.name, folders), streams_[source]);
      }
    }
  }

  void run() {
    const auto events = braid_.in_order(braid_.selection());
    for (EventRun run; events->next(run);) {
      for (const EventRef event : run.events) {
        add(event);
      }
    }
    for (std::vector<InputStream>& streams : streams_) {
      for (InputStream& stream : streams) {
        write_lone_losses(stream);
      }
    }
    for (StreamFile& file : files_) {
      file.close();
    }
    for (OutputTrace& trace : traces_) {
      write_metadata(trace);
    }
  }

private:
  void add_source(const SourceDescription& source, const std::string& folder,
                  std::vector<InputStream>& streams) {
    const std::size_t first = traces_.size();
    std::set<std::string> folders{"metadata"};
    for (const Trace& trace : source.traces.empty() ? std::vector<Trace>(1) : source.traces) {
      const std::string path =
          source.traces.size() > 1 ? folder + "/" + unique_file_name(trace.name, folders) : folder;
      traces_.push_back({path, trace, Schema(source.format == "ctf")});
      std::error_code error;
      std::filesystem::create_directories(output_.path() + "/" + path, error);
      if (error) {
        throw Error(
            fmt::format("cannot make {}/{}: {}", output_.destination(), path, error.message()));
      }
    }
    for (const Stream& stream : source.streams) {
      streams.push_back({&traces_[first + stream.trace], last_part(stream.name)});
    }
  }

  void add(EventRef event) {
    const Row& row = *event.row;
    InputStream& stream = streams_[event.batch->source][row.stream];
    if (is_gap(*row.type) && add_as_losses(event, stream)) {
      return;
    }
    OutputTrace& trace = *stream.trace;
    trace.widest_error = row.error == no_bound || trace.widest_error == no_bound
                             ? no_bound
                             : std::max(trace.widest_error, row.error);
    write(event, stream);
  }

  void write(EventRef event, InputStream& stream) {
    stream.trace->schema.encode(event, encoded_);
    std::uint64_t stamp = 0;
    if (clock_) {
      stamp = static_cast<std::uint64_t>(std::max(event.row->time, start_)) -
              static_cast<std::uint64_t>(clock_->offset_seconds) * nanoseconds_per_second;
    }
    file_for(stream, stamp).add(encoded_, stamp);

    waiting_ += encoded_.body.bytes.size() + sizeof stamp;
    if (waiting_ > most_waiting_bytes) {
      for (StreamFile& file : files_) {
        file.flush();
      }
      waiting_ = 0;
    }
  }

  /// False for a gap that CTF has no words for, which stays an event: one of unknown size, or
  /// packets lost before the first of a stream.
  static bool add_as_losses(EventRef gap, InputStream& stream) {
    const Gap found = read_gap(gap);
    const Losses losses{found.lost_events, found.lost_packets};
    if (losses.packets == 0 ? losses.events == 0 : stream.latest == nullptr) {
      return false;
    }
    if (stream.latest != nullptr) {
      stream.latest->add_losses(losses);
    } else {
      stream.early_lost_events += losses.events;
      stream.early_loss_time = gap.row->time;
    }
    return true;
  }

  /// A stream with no event has no packet to tell of its losses, so they are an event too.
  void write_lone_losses(InputStream& stream) {
    if (const std::uint64_t lost = std::exchange(stream.early_lost_events, 0); lost != 0) {
      Batch batch;
      add_gap(batch, 0, no_clock, {}, {.reason = "discarded events", .lost_events = lost});
      batch.rows.back().time = stream.early_loss_time;
      write({&batch.rows.back(), &batch}, stream);
    }
  }

  StreamFile& file_for(InputStream& stream, std::uint64_t stamp) {
    const auto found = std::ranges::find_if(
        stream.files, [&](const StreamFile* file) { return file->can_take(encoded_, stamp); });
    if (found != stream.files.end()) {
      return *(stream.latest = *found);
    }
    const std::string path = fmt::format("/{}/{}", stream.trace->folder,
                                         unique_file_name(stream.name, stream.trace->file_names));
    stream.latest = &files_.emplace_back(
        StreamFile::Identity{output_.path() + path, output_.destination() + path,
                             encoded_.stream_class, files_.size(), clock_.has_value()});
    stream.files.push_back(stream.latest);
    stream.latest->add_losses({.events = std::exchange(stream.early_lost_events, 0)});
    return *stream.latest;
  }

  void write_metadata(OutputTrace& trace) {
    auto& environment = trace.trace.environment;
    // In a trace that was merged before, the bound of that time stays beside this one.
    if (trace.widest_error == no_bound) {
      environment.emplace_back(merged_trace_key, "unknown");
    } else {
      environment.emplace_back(merged_trace_key, trace.widest_error);
    }
    const std::string path = fmt::format("/{}/metadata", trace.folder);
    OutputFile file(output_.path() + path, output_.destination() + path);
    file.write(trace.schema.metadata(trace.trace, clock_));
    file.close();
  }

  const Braid& braid_;
  const PendingOutput& output_;
  std::optional<OutputClock> clock_ = output_clock(braid_);
  Time start_ = braid_.extent().first;  // Where events without a time go.
  std::deque<OutputTrace> traces_;
  std::deque<StreamFile> files_;
  std::vector<std::vector<InputStream>> streams_;  // By source.
  EncodedEvent encoded_;
  std::size_t waiting_ = 0;
};

}  // namespace
}  // namespace writer

void write_traces(const Braid& braid, const PendingOutput& output,
                  const MergeOptions& /*options*/) {
  writer::FolderWriter(braid, output).run();
}

bool is_written_metadata(const InputFile& file) {
  constexpr std::size_t enough_for_env = std::size_t{64} * 1024;
  return file.base_name() == "metadata" &&
         file.read(0, enough_for_env).find(fmt::format("\t{} = ", merged_trace_key)) !=
             std::string::npos;
}

}  // namespace tracebraid::ctf
