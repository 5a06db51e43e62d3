#include "model/format.hpp"

#include "formats/ctf/folder.hpp"
#include "formats/ctf/metadata/metadata_file.hpp"
#include "formats/ctf/read.hpp"
#include "formats/ctf/write/write_traces.hpp"

namespace tracebraid::ctf {
namespace {

Confidence score_file(const Probe& probe) {
  if (is_metadata_file(probe.file) || has_packet_magic(probe.file)) {
    return Confidence::signature;
  }
  return probe.request.options.metadata.empty() ? Confidence::none : Confidence::likely;
}

}  // namespace

Format format() {
  return {.name = "ctf",
          .score = score_file,
          .read = read_traces,
          .stands_for_folder = is_metadata_file,
          .write = write_traces,
          .endings = {".ctf", ".ctf/"},
          .is_own_output = is_written_metadata};
}

}  // namespace tracebraid::ctf
