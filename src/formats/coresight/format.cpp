#include "model/format.hpp"

#include "formats/coresight/bare_buffer.hpp"
#include "formats/coresight/snapshot.hpp"
#include "hardware/capture_source.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::coresight {
namespace {

/// Takes the files of each capture out of the request.
std::vector<Capture> find_captures(ReadRequest& request) {
  const std::vector<InputFile> files = std::exchange(request.files, {});
  std::vector<bool> used(files.size());
  std::vector<Capture> captures;
  for (const InputFile& file : files) {
    if (is_snapshot_index(file)) {
      captures.push_back(read_snapshot(file, files, used, request.diagnostics));
    }
  }
  const bool may_be_bare = request.is_single_file && !request.options.trace_units.empty();
  for (std::size_t index = 0; index < files.size(); ++index) {
    const InputFile& file = files[index];
    if (used[index]) {
      continue;
    }
    if (is_hollow_snapshot_index(file)) {
      request.diagnostics.report(
          {.severity = Severity::damage,
           .code = "coresight.empty_snapshot",
           .file = file.name(),
           .cause = file.size() == 0 ? "it is empty, but should list the snapshot's devices"
                                     : "it lists no devices under [device_list]",
           .advice = "Take the snapshot again, or read its buffer with --trace-unit"});
      continue;
    }
    std::optional<Capture> bare;
    if (may_be_bare) {
      bare = describe_bare_buffer(file, request.source_name(file.name()), request.options);
    }
    bare = bare ? bare : recognise_bare_buffer(file);
    if (bare) {
      captures.push_back(std::move(*bare));
    } else {
      request.files.push_back(file);
    }
  }
  return captures;
}

std::vector<std::unique_ptr<Source>> read_captures(ReadRequest& request) {
  std::vector<Capture> captures = find_captures(request);
  if (captures.empty()) {
    return {};
  }
  const SymbolFolders folders(request.options.symbols, request.diagnostics);
  Programs programs;
  for (const Image& image : request.options.images) {
    programs.push_back(std::make_shared<const Program>(image, folders));
  }
  std::vector<std::unique_ptr<Source>> sources;
  sources.reserve(captures.size());
  for (Capture& capture : captures) {
    sources.push_back(scan_capture(std::move(capture), programs, request));
  }
  return sources;
}

Confidence score_capture(const Probe& probe) {
  if (is_snapshot_index(probe.file) || is_hollow_snapshot_index(probe.file)) {
    return Confidence::signature;
  }
  if (recognise_bare_buffer(probe.file)) {
    return Confidence::likely;
  }
  // A buffer has no signature, so --trace-unit means any file that is not plainly something else.
  return probe.request.options.trace_units.empty() || looks_like_text(probe.head)
             ? Confidence::none
             : Confidence::guess;
}

}  // namespace

Format format() {
  return {.name = "coresight",
          .score = score_capture,
          .read = read_captures,
          .stands_for_folder = is_snapshot_index};
}

}  // namespace tracebraid::coresight
