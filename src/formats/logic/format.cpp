#include "model/format.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/logic/recording.hpp"

namespace tracebraid::logic {
namespace {

struct FileKind {
  Confidence (*score)(std::string_view head);
  std::unique_ptr<Source> (*open)(const Opening& opening);
};

FileKind likeliest_kind(std::string_view head) {
  static constexpr std::array<FileKind, 3> kinds{
      {{score_session, open_session}, {score_vcd, open_vcd}, {score_table, open_table}}};
  return std::ranges::max(kinds, {}, [&](const FileKind& kind) { return kind.score(head); });
}

Confidence score_recording(const Probe& probe) {
  return likeliest_kind(probe.head).score(probe.head);
}

bool is_session(const InputFile& file) { return score_session(file.head()) != Confidence::none; }

std::vector<std::unique_ptr<Source>> read_recordings(ReadRequest& request) {
  std::vector<std::unique_ptr<Source>> sources;
  for (InputFile& file : std::exchange(request.files, {})) {
    const std::string head = file.head();
    const FileKind kind = likeliest_kind(head);
    if (kind.score(head) == Confidence::none) {
      request.files.push_back(std::move(file));
      continue;
    }
    const std::string name = request.source_name(file.name());
    sources.push_back(
        kind.open({file, setting_for(request.options.frequencies, name), request.diagnostics}));
    sources.back()->description.name = name;
  }
  return sources;
}

}  // namespace

Format format() {
  return {.name = "logic",
          .score = score_recording,
          .read = read_recordings,
          .stays_packed = is_session};
}

}  // namespace tracebraid::logic
