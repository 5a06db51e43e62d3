#include "hardware/rows/loss_log.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracebraid::coresight {
namespace {

struct BreakWords {
  std::string_view reason;
  bool has_address = false;
  std::string_view code;  ///< Empty: nothing to warn of.
  std::string_view cause;
  std::string_view advice;
};

/// By Break.
constexpr BreakWords break_words[] = {
    {"tracing was off"},
    {"halted by a debugger"},
    {"trace overflow", false, "coresight.overflow", "the trace unit overflowed and dropped trace",
     "Trace less code, or fewer timestamps and cycle counts"},
    {"left out by the trace unit"},
    {"break in the buffer"},  // Reported once for all units, with the frames.
    {"no code", true, "coresight.missing_memory", "no image holds the code",
     "Supply it with --image"},
    {"the image does not match the trace", true, "coresight.wrong_image",
     "the image does not match the trace",
     "Check that it is the build that ran, and its address and VMID"},
    {"Jazelle or ThumbEE code", true, "coresight.unknown_isa",
     "Jazelle and ThumbEE code is not followed",
     "If the program has none, check that the code is the build that ran"},
    {"return to an unknown address"},
    {"tracing was off"},
    {"no address for the branch", true, "coresight.missing_address",
     "the trace lacks the address of an indirect branch's target, so nothing is followed up to the "
     "next address; the branch is",
     "If there are many, check that the code is the build that ran, and that the registers tell "
     "whether the return stack was on"},
    {"no address for the exception's handler", false, "coresight.missing_address",
     "the trace lacks the address of an exception's handler, so nothing is followed up to the next "
     "address",
     "If there are many, check the unit's registers; the image is not at fault"},
    {"the trace contradicts itself", true, "coresight.contradiction",
     "the trace contradicts itself: an exception interrupts code before the address that the "
     "trace has just given, which is the one",
     "Distrust the last instructions before that exception; the image is not at fault"},
};

constexpr std::string_view cut_code = "coresight.cut_packet";
constexpr std::size_t most_missing_ranges = 4096;
constexpr std::size_t shown_missing_ranges = 8;
/// A unit repeats its synchronisation packet more often than this.
constexpr std::uint64_t longest_sync_period = 8192;

}  // namespace

Problem LossLog::problem(Severity severity, std::string_view code, std::uint64_t offset,
                         std::string_view cause, std::string advice) const {
  Problem found = unit_.problem(severity, code, cause, std::move(advice));
  found.offset = offset == no_offset ? std::nullopt : std::optional(offset);
  return found;
}

std::string LossLog::gap(const Step& step, const Context& context) {
  const auto reason = static_cast<Break>(step.number);
  ++tallies_.try_emplace(reason, Tally{0, step.address, step.other}).first->second.count;
  if (reason == Break::missing_memory) {
    add_missing(step.address, context);
  }
  const BreakWords& words = break_words[step.number];
  return words.has_address ? fmt::format("{} at {:#x}", words.reason, step.address)
                           : std::string(words.reason);
}

void LossLog::add_missing(std::uint64_t address, const Context& context) {
  const Memory& memory = unit_.memory;
  if (const Host::File* file = memory.mapped_at(memory.view(context), address).file) {
    missing_files_.insert(file->path);
    return;
  }
  const std::pair key(context.vmid, address >> 20U);
  if (missing_.size() < most_missing_ranges || missing_.contains(key)) {
    AddressRange& range = missing_.try_emplace(key, AddressRange{address, address}).first->second;
    range = {std::min(range.first, address), std::max(range.last, address)};
  }
}

std::string LossLog::missing_ranges() const {
  std::string text;
  std::size_t count = 0;
  for (const std::string_view path : missing_files_) {
    text +=
        count++ < shown_missing_ranges ? fmt::format("{}{}", text.empty() ? "" : ", ", path) : "";
  }
  for (auto entry = missing_.begin(); entry != missing_.end(); ++count) {
    const std::optional<std::uint32_t> vmid = entry->first.first;
    AddressRange range = entry->second;
    for (; entry != missing_.end() && entry->first.first == vmid &&
           entry->first.second <= (range.last >> 20U) + 1;
         ++entry) {
      range.last = entry->second.last;
    }
    if (count < shown_missing_ranges) {
      text += fmt::format("{}{:#x}{}{}", count == 0 ? "" : ", ", range.first,
                          range.first == range.last ? "" : fmt::format("-{:#x}", range.last),
                          vmid ? fmt::format(" (VMID {})", *vmid) : "");
    }
  }
  return count <= shown_missing_ranges
             ? text
             : fmt::format("{} and {} more ranges", text, count - shown_missing_ranges);
}

void LossLog::damage(const Step& step, std::string_view cause) {
  // Tracing stops at any byte, so a last packet is often cut.
  stretch_ =
      step.flag ? problem(Severity::warning, cut_code, step.other, cause,
                          "To keep the last packet, flush the trace unit before its buffer is read")
                : problem(Severity::damage, "coresight.bad_packet", step.other, cause,
                          "If there are many, check the unit's registers and the format");
}

void LossLog::skip(const Step& step) {
  if (!stretch_) {
    stretch_ =
        problem(Severity::note, "coresight.before_sync", step.other,
                "the trace starts between synchronisation packets, as a wrapped one does",
                "A larger buffer keeps more, and a shorter synchronisation period skips less");
  }
  stretch_->lost_bytes += step.address;
}

Problem LossLog::end_stretch() {
  Problem stretch = *std::exchange(stretch_, std::nullopt);
  if (stretch.code != cut_code || !unit_.buffer->files.back().is_cut()) {
    diagnostics_.report(stretch);
    reported_.report(stretch);
  }
  return stretch;
}

void LossLog::finish(std::uint64_t bytes) {
  if (stretch_ && stretch_->severity == Severity::note && stretch_->lost_bytes == bytes) {
    // The last few bytes of one unit in a shared buffer that has wrapped need no fault to explain.
    const bool is_odd = unit_.buffer->framing == Framing::raw || bytes > longest_sync_period;
    Problem none = problem(is_odd ? Severity::damage : Severity::warning, "coresight.no_sync",
                           stretch_->offset.value_or(no_offset),
                           "there is no synchronisation packet to start decoding at",
                           "Check the format and the trace ID, or capture from the moment "
                           "tracing starts");
    none.lost_bytes = bytes;
    stretch_ = std::move(none);
  }
  for (const auto& [reason, tally] : tallies_) {
    const BreakWords& words = break_words[static_cast<unsigned>(reason)];
    if (words.code.empty()) {
      continue;
    }
    const std::string where = reason == Break::missing_memory
                                  ? (missing_files_.empty() ? " at " : " of ") + missing_ranges()
                              : words.has_address ? fmt::format(" at {:#x}", tally.address)
                                                  : "";
    Problem summed = problem(Severity::warning, words.code, tally.offset,
                             std::string(words.cause) + where, std::string(words.advice));
    if (reason == Break::missing_memory && unit_.hosting) {
      summed.advice = "Name a folder that holds it with --symbols, or the file with --image";
    }
    summed.count = tally.count;
    diagnostics_.report(std::move(summed));
  }
}

}  // namespace tracebraid::coresight
