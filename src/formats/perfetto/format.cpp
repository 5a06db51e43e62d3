#include "model/format.hpp"

#include "formats/perfetto/read/packets/packet_cursor.hpp"
#include "formats/perfetto/read/perfetto_source.hpp"
#include "formats/perfetto/read/scan/manifest.hpp"
#include "formats/perfetto/write/recognise.hpp"
#include "formats/perfetto/write/write_trace.hpp"

namespace tracebraid::perfetto {
namespace {

/// A trace has no magic number. The reader searches further into a file that the user named.
Confidence score_trace(const Probe& probe) {
  return reader::PacketCursor::looks_like_trace(probe.file, 1) || reader::is_manifest(probe.file)
             ? Confidence::likely
             : Confidence::guess;
}

}  // namespace

Format format() {
  return {.name = "perfetto",
          .score = score_trace,
          .read = reader::read_traces,
          .write = write_trace,
          .endings = {".pftrace", ".perfetto-trace", ".perfetto", ".pb"},
          .is_default_output = true,
          .is_own_output = is_merged_trace};
}

}  // namespace tracebraid::perfetto
