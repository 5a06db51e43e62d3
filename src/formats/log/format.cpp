#include "model/format.hpp"

#include <fmt/core.h>

#include <utility>

#include "formats/log/described.hpp"
#include "formats/log/log_source.hpp"
#include "formats/log/piece_reader.hpp"

namespace tracebraid::log {
namespace {

/// How much of a file tells its grammar. A boot loader's output can come before the first entry.
constexpr std::uint64_t named_file_sample_bytes = std::uint64_t{32} * 1024;
/// Notes may quote a line or two of a log.
constexpr std::size_t fewest_likely_entries = 3;

/// How well a grammar fits the start of a file.
struct Fit {
  std::size_t entries = 0;
  std::size_t sure_entries = 0;
  std::size_t others = 0;  // Text that is not indented, as the rest of an entry would be.

  Fit(const InputFile& file, std::uint64_t sample_bytes, const Grammar& grammar) {
    PieceReader pieces(file, {0, std::min(file.size(), sample_bytes)}, grammar);
    bool awaits_message = false;  // Some forms have it on the next line.
    while (const Piece* piece = pieces.next()) {
      const bool is_message = std::exchange(awaits_message, false);
      if (piece->kind == Piece::Kind::entry) {
        awaits_message = piece->entry.message.empty();
        ++entries;
        sure_entries += piece->is_sure ? 1 : 0;
      } else if (!is_message && !piece->text.starts_with(' ') && !piece->text.starts_with('\t')) {
        ++others;
      }
    }
  }

  [[nodiscard]] std::size_t merit() const { return entries + 3 * sure_entries; }
};

struct Choice {
  std::optional<Grammar> grammar;
  Confidence confidence = Confidence::none;
};

Choice choose_known(const InputFile& file, bool is_named) {
  Choice choice;
  std::size_t best = 0;
  for (const Grammar& grammar : known_grammars()) {
    const Fit fit(file, is_named ? named_file_sample_bytes : InputFile::head_size, grammar);
    if (fit.merit() > best) {
      best = fit.merit();
      const bool is_mostly_entries =
          fit.others == 0 || (fit.entries >= fewest_likely_entries && fit.entries > fit.others);
      const bool is_unmistakable = fit.sure_entries == fit.entries && looks_like_text(file.head());
      choice = {grammar, !is_mostly_entries ? Confidence::guess
                         : is_unmistakable  ? Confidence::signature
                                            : Confidence::likely};
    }
  }
  return choice;
}

/// In a folder, a description holds only for the files that it fits.
Choice choose(const InputFile& file, const Settings& settings, bool is_named) {
  if (settings.pattern) {
    const Grammar grammar = pattern_grammar(*settings.pattern, settings.times);
    const bool fits = is_named || Fit(file, named_file_sample_bytes, grammar).entries != 0;
    return {grammar, fits ? Confidence::signature : Confidence::none};
  }
  if (settings.time_column) {
    const std::optional<Grammar> grammar =
        column_grammar(file, *settings.time_column, settings.times);
    return {grammar, grammar || is_named ? Confidence::signature : Confidence::none};
  }
  return choose_known(file, is_named);
}

/// A serial line adds some noise to a log, but a binary format has a control byte in every few.
bool is_mostly_text(std::string_view head) {
  constexpr std::ptrdiff_t bytes_per_control = 16;
  head.remove_prefix(std::min(head.find_first_not_of('\0'), head.size()));
  const auto controls = std::ranges::count_if(
      head, [](unsigned char c) { return c < '\b' || (c > '\r' && c < '\x1B'); });
  return controls * bytes_per_control <= std::max<std::ptrdiff_t>(std::ssize(head), 1024);
}

Confidence score_log(const Probe& probe) {
  const Settings settings(probe.request, probe.file);
  if (!settings.pattern && !settings.time_column && !is_mostly_text(probe.head)) {
    return Confidence::none;
  }
  return choose(probe.file, settings, probe.request.is_single_file).confidence;
}

std::vector<std::unique_ptr<Source>> read_logs(ReadRequest& request) {
  std::vector<std::unique_ptr<Source>> sources;
  for (InputFile& file : std::exchange(request.files, {})) {
    Settings settings(request, file);
    std::optional<Grammar> grammar = choose(file, settings, true).grammar;
    if (grammar) {
      sources.push_back(open_log({file, std::move(*grammar), std::move(settings)}, request.workers,
                                 request.diagnostics));
      sources.back()->description.name = request.source_name(file.name());
    } else if (settings.time_column) {
      refuse({.file = file.name(),
              .cause = fmt::format("no header or JSON object at its start has the column \"{}\"",
                                   *settings.time_column),
              .advice = "Check its time_column"});
    } else {
      request.files.push_back(std::move(file));
    }
  }
  return sources;
}

}  // namespace

Format format() {
  return {.name = "log", .score = score_log, .read = read_logs, .options = log_options()};
}

}  // namespace tracebraid::log
