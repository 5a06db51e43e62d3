#include "formats/ctf/folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.hpp"
#include "base/units.hpp"
#include "formats/ctf/metadata/metadata_file.hpp"
#include "formats/ctf/metadata/time_field.hpp"
#include "formats/ctf/spelling.hpp"

namespace tracebraid::ctf {
namespace {

/// Lets the folders of a rotated trace, which mostly repeat one text, share one schema.
using SchemaCache = std::map<std::string, std::shared_ptr<const Schema>>;

std::string placed(bool is_json, std::uint32_t place, std::string_view cause) {
  return place == 0 ? std::string(cause)
                    : fmt::format("{} {}: {}", is_json ? "fragment" : "line", place, cause);
}

/// An origin that 64 bits of nanoseconds cannot reach would cost every event its time.
void drop_absurd_origins(Metadata& metadata) {
  constexpr Int128 most_seconds = end_of_time / nanoseconds_per_second;
  for (auto& [name, clock] : metadata.clocks) {
    const Int128 seconds = clock.offset_seconds + clock.offset_ticks / clock.frequency;
    if (seconds > most_seconds || seconds < -most_seconds) {
      metadata.remarks.push_back(
          {Severity::warning, "ctf.clock_offset", 0,
           fmt::format("the offset of the clock \"{}\", {} s, is beyond 64 bits of nanoseconds; "
                       "times count from the clock's own zero",
                       name, seconds),
           "Correct \"offset_s\" in the metadata, or place the trace with --offset"});
      clock.offset_seconds = 0;
      clock.offset_ticks = 0;
      clock.absolute = false;
    }
  }
}

std::shared_ptr<const Schema> schema_of(const MetadataText& source) {
  Metadata declared = parse_metadata(source);
  drop_absurd_origins(declared);
  std::shared_ptr<const Schema> schema = make_schema(std::move(declared));
  const std::optional<TimeField> field =
      schema->program.has_clock() ? std::nullopt : known_time_field(schema->metadata);
  if (!field) {
    return schema;
  }
  Metadata timed = schema->metadata;
  timed.time_field = field;
  return make_schema(std::move(timed));
}

std::shared_ptr<const Schema> load_schema(const InputFile& file, SchemaCache& cache,
                                          Diagnostics& diagnostics) {
  const MetadataText source = read_metadata_text(file, diagnostics);
  std::shared_ptr<const Schema>& known = cache[source.text];
  if (!known) {
    try {
      known = schema_of(source);
    } catch (const MetadataError& error) {
      refuse({.file = file.name(), .cause = placed(source.is_json(), error.place, error.what())});
    }
  }
  for (const Metadata::Remark& remark : known->metadata.remarks) {
    if (file.is_cut() && remark.code == "ctf.truncated_metadata") {
      continue;
    }
    diagnostics.report({.severity = remark.severity,
                        .code = remark.code,
                        .file = file.name(),
                        .cause = placed(source.is_json(), remark.place, remark.cause),
                        .advice = remark.advice});
  }
  return known;
}

/// Notes, logs and programs that lie beside the streams.
bool is_plainly_foreign(const InputFile& file) {
  constexpr std::size_t longer_than_a_banner = std::size_t{64} * 1024;
  const auto is_text = [](const std::string& bytes) {
    return std::ranges::all_of(as_bytes(bytes), [](std::uint8_t byte) {
      return byte >= ' ' || (byte >= '\t' && byte <= '\r');
    });
  };
  const std::string start = file.read(0, 64);
  if (start.starts_with("\x7f"
                        "ELF")) {
    return true;
  }
  if (!is_text(start)) {
    return false;
  }
  const std::string text = file.read(0, longer_than_a_banner);
  return is_text(text) && (text.size() == longer_than_a_banner || valid_utf8(text) == text);
}

/// A file that may be a stream, and what reading it as one gave.
struct Candidate {
  std::size_t folder;
  std::unique_ptr<StreamFile> stream;
  std::vector<PacketRun> runs;
  std::vector<Problem> problems;
  bool is_foreign = false;
  bool is_convincing = false;
};

void examine(Candidate& candidate) {
  const InputFile& file = candidate.stream->file;
  Diagnostics findings;
  candidate.runs = index_file(*candidate.stream, chunk_bytes, findings);
  candidate.problems = findings.problems();
  std::uint64_t lost = 0;
  for (const Problem& problem : candidate.problems) {
    lost += problem.lost_bytes;
  }
  const bool has_magic = candidate.stream->schema->program.widths[Role::magic] != 0;
  candidate.is_convincing =
      has_magic ? !candidate.runs.empty() || has_packet_magic(file) : lost <= file.size() / 2;
  candidate.is_foreign =
      file.size() != 0 && !(has_magic && candidate.is_convincing) && is_plainly_foreign(file);
}

class FolderFinder {
public:
  explicit FolderFinder(ReadRequest& request) : request_(request) {}

  std::vector<TraceFolder> find() {
    load_metadata_files();
    const std::size_t own_folders = folders_.size();
    for (const InputFile& file : request_.files) {
      consider(file);
    }
    request_.workers.for_each(candidates_.size(),
                              [&](std::size_t index, unsigned) { examine(candidates_[index]); });
    accept_candidates(own_folders);
    take_index_files();
    std::erase_if(request_.files,
                  [&](const InputFile& file) { return taken_.contains(file.name()); });
    folders_.erase(
        std::remove_if(folders_.begin() + static_cast<std::ptrdiff_t>(own_folders), folders_.end(),
                       [](const TraceFolder& folder) { return folder.files.empty(); }),
        folders_.end());
    return std::move(folders_);
  }

private:
  void load_metadata_files() {
    std::vector<std::string> failures;
    for (const InputFile& file : request_.files) {
      if (!is_metadata_file(file)) {
        continue;
      }
      taken_.insert(file.name());
      try {
        add_folder(file.folder(), file);
      } catch (const Error& error) {
        failures.emplace_back(error.what());
        unreadable_.emplace(file.folder());
      }
    }
    if (folders_.empty() && !failures.empty()) {
      throw Error(failures[0]);
    }
    for (const std::string& failure : failures) {
      request_.diagnostics.report({.severity = Severity::damage,
                                   .code = "ctf.bad_metadata",
                                   .cause = failure,
                                   .advice = "This trace is left out"});
    }
  }

  void add_folder(std::string_view path, const InputFile& metadata) {
    folders_.push_back(
        {std::string(path), metadata, load_schema(metadata, schemas_, request_.diagnostics)});
    numbers_.emplace(path, folders_.size() - 1);
  }

  void consider(const InputFile& file) {
    const std::string& given = request_.options.metadata;
    if (unreadable_.contains(file.folder())) {
      taken_.insert(file.name());
    }
    if (taken_.contains(file.name()) || file.base_name().starts_with('.') || is_index_file(file)) {
      return;
    }
    if (file.size() == 0 && numbers_.contains(file.folder())) {  // A CPU that had no event.
      taken_.insert(file.name());
      empty_.insert(file.name());
      return;
    }
    if (!numbers_.contains(file.folder()) && !given.empty()) {
      add_folder(file.folder(), InputFile::on_disk(given, given));
    }
    if (const auto number = numbers_.find(file.folder()); number != numbers_.end()) {
      const Schema* schema = folders_[number->second].schema.get();
      candidates_.push_back(
          {number->second, std::make_unique<StreamFile>(StreamFile{file, schema})});
    } else if (has_packet_magic(file)) {
      const Problem problem{.severity = Severity::damage,
                            .code = "ctf.no_metadata",
                            .file = file.name(),
                            .cause = "this is a CTF stream, but no \"metadata\" file comes with it",
                            .advice = "Name the trace's folder, or give --metadata FILE"};
      if (request_.is_single_file) {
        refuse(problem);
      }
      request_.diagnostics.report(problem);
      taken_.insert(file.name());
    }
  }

  // What does not read as a stream is taken for a damaged one only where the folder has no better.
  void accept_candidates(std::size_t own_folders) {
    std::vector<unsigned> files(folders_.size());
    std::vector<bool> has_streams(folders_.size());
    for (const Candidate& candidate : candidates_) {
      ++files[candidate.folder];
      if (candidate.is_convincing && !candidate.is_foreign) {
        has_streams[candidate.folder] = true;
      }
    }
    for (Candidate& candidate : candidates_) {
      const bool is_last_hope = candidate.folder < own_folders && !has_streams[candidate.folder];
      const bool is_stream = candidate.is_foreign ? is_last_hope && files[candidate.folder] == 1 &&
                                                        !candidate.runs.empty()
                                                  : candidate.is_convincing || is_last_hope;
      if (!is_stream) {
        continue;
      }
      for (Problem& problem : candidate.problems) {
        request_.diagnostics.report(std::move(problem));
      }
      TraceFolder& folder = folders_[candidate.folder];
      taken_.insert(candidate.stream->file.name());
      folder.files.push_back(std::move(candidate.stream));
      folder.runs.insert(folder.runs.end(), candidate.runs.begin(), candidate.runs.end());
    }
  }

  static bool is_index_file(const InputFile& file) {
    return file.name().ends_with(".idx") &&
           (file.folder() == "index" || file.folder().ends_with("/index"));
  }

  // LTTng's "index/NAME.idx" repeats the heads of the packets in "NAME". Its one use is to show
  // that a stream is missing.
  void take_index_files() {
    for (const InputFile& file : request_.files) {
      if (!is_index_file(file)) {
        continue;
      }
      std::string stream(file.folder().substr(0, file.folder().rfind("index")));
      const std::string folder = stream.substr(0, stream.size() - 1);
      stream += file.base_name().substr(0, file.base_name().rfind('.'));
      constexpr std::uint64_t index_header_bytes = 16;
      const bool is_emptied = empty_.contains(stream) && file.size() > index_header_bytes;
      if (numbers_.contains(folder) && (!taken_.contains(stream) || is_emptied)) {
        request_.diagnostics.report(
            {.code = "ctf.missing_stream",
             .file = stream,
             .cause = "this stream file is missing or unreadable, though its index is there",
             .advice = "Its events are not on the timeline. Copy the trace again"});
      }
      if (numbers_.contains(folder) || unreadable_.contains(folder)) {
        taken_.insert(file.name());
      }
    }
  }

  ReadRequest& request_;
  SchemaCache schemas_;
  std::vector<TraceFolder> folders_;
  std::map<std::string, std::size_t, std::less<>> numbers_;
  std::set<std::string, std::less<>> unreadable_;
  std::vector<Candidate> candidates_;
  std::set<std::string> taken_;
  std::set<std::string> empty_;
};

}  // namespace

void TraceFolder::index_again() {
  Diagnostics reported_before;
  runs.clear();
  for (const std::unique_ptr<StreamFile>& file : files) {
    file->schema = schema.get();
    std::ranges::copy(index_file(*file, chunk_bytes, reported_before), std::back_inserter(runs));
  }
}

bool has_packet_magic(const InputFile& file) {
  const std::string start = file.read(0, 4);
  return start.size() == 4 && (load_little<std::uint32_t>(start.data()) == packet_magic ||
                               load_big<std::uint32_t>(start.data()) == packet_magic);
}

std::vector<TraceFolder> take_folders(ReadRequest& request) { return FolderFinder(request).find(); }

}  // namespace tracebraid::ctf
