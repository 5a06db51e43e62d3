// A sound trace can have CR before each of its LFs too, as when they all end lines of a log
// message. So the bytes only raise the suspicion, and the readers decide: the files are decoded
// both ways, and the copies are used only if they have fewer flaws.

#include "pipeline/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>

#include "base/output_file.hpp"
#include "pipeline/choose_readers.hpp"
#include "pipeline/formats.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid {
namespace {

/// adb on Windows translates twice.
constexpr unsigned most_added_returns = 2;
/// Binary data has an LF in every few hundred bytes, so a file with none this far is not searched.
constexpr std::uint64_t latest_first_line_feed = std::uint64_t{64} * 1024;
/// Text files up to this size may describe the binary ones, and take part in the trial.
constexpr std::uint64_t largest_description = std::uint64_t{1} << 20U;
constexpr std::string_view raw_capture_advice =
    "Capture the raw bytes: stty raw on a serial port, adb exec-out or pull, or ssh -T";

/// Calls `visit(byte)` for the bytes of `file` until it returns false.
template <typename Visit>
void for_each_byte(const InputFile& file, Visit visit) {
  constexpr std::size_t largest_block = std::size_t{256} * 1024;
  std::uint64_t offset = 0;
  for (std::size_t size = InputFile::head_size; offset < file.size();
       size = std::min(2 * size, largest_block)) {
    if (!std::ranges::all_of(file.read(offset, size), std::ref(visit))) {
      return;
    }
    offset += size;
  }
}

/// How many CRs stand before every LF of a binary file; 0 if it has no LF.
unsigned returns_before_line_feeds(const InputFile& file) {
  std::optional<unsigned> least;
  unsigned returns = 0;
  std::uint64_t offset = 0;
  for_each_byte(file, [&](char byte) {
    if (byte == '\n') {
      least = std::min(least.value_or(most_added_returns), returns);
    }
    returns = byte == '\r' ? returns + 1 : 0;
    return least ? *least != 0 : ++offset < latest_first_line_feed;
  });
  return least.value_or(0);
}

InputFile without_returns(const InputFile& file, unsigned added, Scratch& scratch) {
  const std::string path = scratch.new_path();
  OutputFile out(path, "the scratch copy of " + file.name());
  std::uint64_t returns = 0;
  const auto write_returns = [&](std::uint64_t dropped) {
    for (returns -= std::min(returns, dropped); returns != 0; --returns) {
      out.write("\r");
    }
  };
  for_each_byte(file, [&](char byte) {
    if (byte == '\r') {
      ++returns;
    } else {
      write_returns(byte == '\n' ? added : 0);
      out.write({&byte, 1});
    }
    return true;
  });
  write_returns(0);
  out.close();
  return InputFile::on_disk(path, file.name(), file.is_cut());
}

/// Worst first: files that are mostly or wholly unread, then damage, then warnings.
using Flaws = std::array<std::uint64_t, 3>;

Flaws flaws_of(const std::vector<InputFile>& files, const ReadRequest& real,
               std::string_view stated_format) {
  Diagnostics found;
  ReadRequest trial{files, real.is_single_file, real.source_name, real.options, real.workers,
                    found, real.input_name};
  try {
    for (const auto& source : read_sources(trial, stated_format)) {
      for (const Chunk& chunk : source->chunks({})) {
        const std::unique_ptr<Decoder> decoder = source->open(chunk, {}, found);
        for (Batch batch; decoder->decode(batch);) {
          batch.clear();
        }
      }
    }
  } catch (const Error&) {
    return {std::numeric_limits<std::uint64_t>::max()};
  }
  Flaws flaws{trial.files.size()};
  std::map<std::string, std::uint64_t> skipped;
  for (const Problem& problem : found.problems()) {
    flaws[1] += problem.severity == Severity::damage ? problem.count : 0;
    flaws[2] += problem.severity == Severity::warning ? problem.count : 0;
    skipped[problem.file] += problem.lost_bytes;
  }
  for (const InputFile& file : files) {
    flaws[0] += skipped[file.name()] > file.size() / 2 ? 1 : 0;
  }
  return flaws;
}

bool may_describe_others(const InputFile& file) {
  return (file.size() <= largest_description && looks_like_text(file.head())) ||
         std::ranges::any_of(all_formats(), [&](const Format& format) {
           return format.stands_for_folder != nullptr && format.stands_for_folder(file);
         });
}

/// What a terminal does to input, if a file's bytes show it; else empty.
std::string_view dropped_bytes_of(const InputFile& file) {
  std::array<std::uint64_t, 256> counts{};
  for_each_byte(file, [&](char byte) { return ++counts[static_cast<std::uint8_t>(byte)] != 0; });
  // Where nearly every value comes this often, one that never comes is no chance.
  constexpr std::uint64_t often = 8;
  constexpr std::ptrdiff_t nearly_all = 240;
  if (std::ranges::count_if(counts, [](std::uint64_t n) { return n >= often; }) < nearly_all) {
    return {};
  }
  constexpr std::size_t xon = 0x11;
  constexpr std::size_t xoff = 0x13;
  return counts[xon] + counts[xoff] == 0 ? "no XON or XOFF, which a terminal takes for flow control"
         : counts['\r'] == 0             ? "no CR, which a terminal turns into LF"
                                         : "";
}

}  // namespace

void undo_terminal(ReadRequest& request, std::string_view stated_format, Scratch& scratch) {
  std::map<std::size_t, unsigned> suspects;  // By place in `request.files`.
  for (std::size_t index = 0; index < request.files.size(); ++index) {
    const InputFile& file = request.files[index];
    if (const unsigned returns =
            looks_like_text(file.head()) ? 0 : returns_before_line_feeds(file)) {
      suspects[index] = returns;
    }
  }
  if (suspects.empty()) {
    return;
  }
  const auto flaws_with = [&](const std::vector<InputFile>& files) {
    std::vector<InputFile> tried;
    for (std::size_t index = 0; index < files.size(); ++index) {
      if (suspects.contains(index) || may_describe_others(files[index])) {
        tried.push_back(files[index]);
      }
    }
    return flaws_of(tried, request, stated_format);
  };
  const std::vector<InputFile> given = request.files;
  Flaws fewest = flaws_with(given);
  for (unsigned added = 1; added <= most_added_returns && fewest != Flaws{}; ++added) {
    std::vector<InputFile> restored = given;
    for (const auto& [index, returns] : suspects) {
      restored[index] = without_returns(given[index], std::min(added, returns), scratch);
    }
    if (const Flaws flaws = flaws_with(restored); flaws < fewest) {
      fewest = flaws;
      request.files = std::move(restored);
    }
  }
  const std::size_t first = suspects.begin()->first;
  if (request.files[first].size() != given[first].size()) {
    request.diagnostics.report(
        {.severity = Severity::damage,
         .code = "input.through_terminal",
         .file = given[first].name(),
         .cause = "a terminal has put a carriage return (CR) before every line feed (LF) of this "
                  "binary file; they were taken out, and offsets count without them",
         .advice = std::string(raw_capture_advice),
         .count = suspects.size()});
  }
}

void explain_dropped_bytes(std::span<const InputFile> files, Diagnostics& diagnostics) {
  constexpr std::uint64_t largest_capture = std::uint64_t{64} << 20U;  // Hours of a serial line.
  std::set<std::string> damaged;
  for (const Problem& problem : diagnostics.problems()) {
    if (problem.severity == Severity::damage && problem.lost_bytes != 0) {
      damaged.insert(problem.file);
    }
  }
  for (const InputFile& file : files) {
    const bool is_suspect = file.size() <= largest_capture && damaged.contains(file.name());
    if (const std::string_view lack = is_suspect ? dropped_bytes_of(file) : ""; !lack.empty()) {
      diagnostics.report(
          {.code = "input.through_terminal",
           .file = file.name(),
           .cause = fmt::format("it holds {}, so the damage comes from the capture and cannot be "
                                "undone",
                                lack),
           .advice = std::string(raw_capture_advice)});
    }
  }
}

}  // namespace tracebraid
