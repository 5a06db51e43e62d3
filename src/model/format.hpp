#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cache/index.hpp"
#include "base/input_file.hpp"
#include "base/temporary.hpp"
#include "model/braid.hpp"
#include "model/source.hpp"

namespace tracebraid {

/// An option that a format declares for itself. The command line, rig files and Python offer it
/// with the others, and its reader finds the values through a ReadRequest.
///
/// The form of the value says how it is treated. One that starts with "SOURCE=" is set for each
/// input, and is also a key of a rig file's [[input]]. One that goes on with "FILE" or "FOLDER" is
/// a path, which in a rig file counts from that file's folder.
struct FormatOption {
  static constexpr std::string_view source_prefix = "SOURCE=";

  OptionHelp help;
  /// May be null. Throws UsageError, which says what is wrong with a value (without "SOURCE=").
  void (*check)(std::string_view value) = nullptr;
};

/// One input of the user's, unpacked, for the readers to look through.
struct ReadRequest {
  /// Sorted by name. A reader removes the files that are its own, those it has no use for included.
  std::vector<InputFile> files;
  /// The user named this very file, so a reader may try harder than its first bytes justify.
  bool is_single_file = false;
  /// The name that a source will go by, from the path of its file or folder. Per-source options,
  /// such as `frequencies`, are keyed by it.
  std::function<std::string(std::string_view path)> source_name;
  const Options& options;
  Workers& workers;
  Diagnostics& diagnostics;
  std::string input_name;
  std::span<const std::unique_ptr<Source>> earlier_sources;  ///< Of the inputs before this one.
  /// Its key covers this input, the options for decoding, and the files that those name.
  cache::Index index;

  /// The values of a FormatOption that hold for `file`, in the order given: those for its own
  /// source if there are any, or else those for the whole input, or else those for no source.
  [[nodiscard]] std::vector<std::string> settings(std::string_view option,
                                                  const InputFile& file) const;
  /// The last of them, for an option that does not repeat.
  [[nodiscard]] std::optional<std::string> setting(std::string_view option,
                                                   const InputFile& file) const;
};

/// What a per-source option, such as `Options::frequencies`, says of one source.
template <typename T>
[[nodiscard]] std::optional<T> setting_for(const std::map<std::string, T>& settings,
                                           const std::string& source) {
  const auto found = settings.find(source);
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

/// How sure a reader is that a file is its own.
enum class Confidence : std::uint8_t {
  none,
  guess,      ///< It could be. This counts only where the user named the file or the format.
  likely,     ///< Its head has the format's structure, or an option describes it.
  signature,  ///< It has the format's magic number or banner.
};

/// A file that the readers are asked about.
struct Probe {
  const InputFile& file;
  std::string_view head;  ///< `file.head()`. A reader may look further.
  const ReadRequest& request;
};

/// A format's entry points; any may be null. Each folder of src/formats defines `Format format()`.
struct Format {
  std::string_view name;

  /// A file is offered to the surest reader first, and among equals in the order of the formats.
  Confidence (*score)(const Probe& probe) = nullptr;
  /// Scans the files that it has won; those that it leaves go to the next best reader. Throws Error
  /// only when nothing of them can be read.
  std::vector<std::unique_ptr<Source>> (*read)(ReadRequest& request) = nullptr;
  /// Whether naming this file, such as CTF's "metadata", means the folder that it is in. A reader
  /// that has this is shown, with the files that it has won, all that no reader has taken yet.
  bool (*stands_for_folder)(const InputFile& file) = nullptr;
  /// Whether this archive or compressed file is to stay packed, as the reader unpacks it itself.
  bool (*stays_packed)(const InputFile& file) = nullptr;
  std::vector<FormatOption> options;

  /// Makes a file or a folder at `output.path()`.
  void (*write)(const Braid& braid, const PendingOutput& output,
                const MergeOptions& options) = nullptr;
  /// Endings of an output path that choose this format, with their dot.
  std::vector<std::string_view> endings;
  /// It is written where neither an option nor the path's ending chooses a format.
  bool is_default_output = false;
  /// Whether `write` made this file.
  bool (*is_own_output)(const InputFile& file) = nullptr;
};

}  // namespace tracebraid
