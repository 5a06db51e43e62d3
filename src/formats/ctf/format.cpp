#include "model/format.hpp"

#include "formats/ctf/folder.hpp"
#include "formats/ctf/metadata/metadata_file.hpp"
#include "formats/ctf/metadata/time_field.hpp"
#include "formats/ctf/read.hpp"
#include "formats/ctf/timing.hpp"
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
  return {
      .name = "ctf",
      .score = score_file,
      .read = read_traces,
      .stands_for_folder = is_metadata_file,
      .options =
          {{{time_field_option, "SOURCE=FIELD[@UNIT]", "Decoding",
             "The field of CTF events that holds their time, in ns or a unit such as us or 64MHz"},
            [](std::string_view value) { static_cast<void>(parse_time_field(value)); }}},
      .write = write_traces,
      .endings = {".ctf", ".ctf/"},
      .is_own_output = is_written_metadata};
}

}  // namespace tracebraid::ctf
