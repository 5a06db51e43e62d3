#include "model/format.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/perf/perf_source.hpp"

namespace tracebraid::perf {
namespace {

constexpr std::string_view kallsyms_option = "kallsyms";

/// Takes from `others` what `perf record --threads` and `--kcore` write beside their file "data".
void gather_folder(RecordingFiles& files, std::vector<InputFile>& others) {
  const std::string head = files.records.front().name();
  const std::string folder(files.records.front().folder());
  const std::string kernel_folder = (folder.empty() ? "" : folder + "/") + "kcore_dir";
  files.path = folder.empty() ? head : folder;
  std::erase_if(others, [&](const InputFile& file) {
    const std::string_view name = file.name();
    const bool has_records =
        name.starts_with(head + '.') && parse_unsigned(name.substr(head.size() + 1));
    if (has_records) {
      files.records.push_back(file);
    } else if (name == kernel_folder + "/kallsyms") {
      files.kernel.kallsyms = file;
    } else if (name == kernel_folder + "/kcore") {
      files.kernel.kcore = file;
    }
    return has_records || file.folder() == kernel_folder;
  });
}

std::vector<std::unique_ptr<Source>> read_recordings(ReadRequest& request) {
  std::vector<InputFile> heads;
  std::erase_if(request.files, [&heads](const InputFile& file) {
    const bool is_head = has_signature(file.head());
    if (is_head) {
      heads.push_back(file);
    }
    return is_head;
  });
  std::vector<std::unique_ptr<Source>> sources;
  for (const InputFile& head : heads) {
    RecordingFiles files{head.name(), {head}};
    if (is_head_of_folder(head)) {
      gather_folder(files, request.files);
    }
    if (const std::optional<std::string> path = request.setting(kallsyms_option, head)) {
      files.kernel.kallsyms = InputFile::on_disk(*path, *path);
    }
    sources.push_back(scan_recording(files, request));
  }
  return sources;
}

}  // namespace

Format format() {
  return {.name = "perf",
          .score =
              [](const Probe& probe) {
                return has_signature(probe.head) ? Confidence::signature : Confidence::none;
              },
          .read = read_recordings,
          .stands_for_folder = is_head_of_folder,
          .options = {{{kallsyms_option, "FILE", "Decoding",
                        "The kernel's symbols for perf.data: a copy of /proc/kallsyms"}}}};
}

}  // namespace tracebraid::perf
