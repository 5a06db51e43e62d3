#include "pipeline/own_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/text/print.hpp"
#include "pipeline/formats.hpp"

namespace tracebraid {
namespace {

/// The file or the folder that tracebraid wrote, as far as `file` shows one; else empty.
std::string_view output_shown_by(const InputFile& file) {
  for (const Format& format : all_formats()) {
    if (format.is_own_output != nullptr && format.is_own_output(file)) {
      const bool is_folder = format.stands_for_folder != nullptr && format.stands_for_folder(file);
      return is_folder ? file.folder() : file.name();
    }
  }
  return text::is_printed_records(file.head()) ? file.name() : std::string_view();
}

}  // namespace

std::vector<InputFile> take_own_outputs(std::vector<InputFile>& files) {
  std::set<std::string, std::less<>> outputs;
  for (const InputFile& file : files) {
    if (const std::string_view output = output_shown_by(file); !output.empty()) {
      outputs.emplace(output);
    }
  }
  const auto own = std::stable_partition(files.begin(), files.end(), [&](const InputFile& file) {
    return !outputs.contains(file.name()) && !outputs.contains(file.folder());
  });
  std::vector<InputFile> taken(own, files.end());
  files.erase(own, files.end());
  return taken;
}

void report_own_outputs(const std::string& root, std::span<const InputFile> outputs,
                        Diagnostics& diagnostics) {
  for (const InputFile& file : outputs) {
    if (const std::string_view output = output_shown_by(file); !output.empty()) {
      diagnostics.report({.severity = Severity::note,
                          .code = "input.own_output",
                          .file = root,
                          .cause = fmt::format(
                              "skipped {}: it is what tracebraid writes, so it would repeat events",
                              output.substr(output.starts_with(root + "/") ? root.size() + 1 : 0)),
                          .advice = "To read it, name it as an input of its own"});
    }
  }
}

}  // namespace tracebraid
