#include "model/format.hpp"

#include <utility>

#include "base/text.hpp"
#include "formats/pcap/capture.hpp"
#include "formats/pcap/write_pcapng.hpp"

namespace tracebraid::pcap {
namespace {

constexpr std::string_view payload_option = "payload-bytes";
/// All of a CAN FD frame, and the header of nearly any protocol.
constexpr std::size_t usual_payload_bytes = 64;

std::unique_ptr<Container> binary_container(std::string_view head) {
  std::unique_ptr<Container> container = classic_container(head);
  return container ? std::move(container) : pcapng_container(head);
}

Confidence score_capture(const Probe& probe) {
  return binary_container(probe.head) ? Confidence::signature : score_candump(probe.head);
}

void check_payload_bytes(std::string_view value) {
  if (!parse_unsigned(value)) {
    throw UsageError("expected a number of bytes, such as 256");
  }
}

std::vector<std::unique_ptr<Source>> read_captures(ReadRequest& request) {
  std::vector<std::unique_ptr<Source>> sources;
  for (InputFile& file : std::exchange(request.files, {})) {
    const std::string head = file.head();
    std::unique_ptr<Container> container = binary_container(head);
    if (!container && score_candump(head) == Confidence::none) {
      request.files.push_back(std::move(file));
      continue;
    }
    const std::optional<std::string> payload_bytes = request.setting(payload_option, file);
    sources.push_back(std::make_unique<Capture>(
        file, container ? std::move(container) : candump_container(head),
        payload_bytes ? parse_unsigned(*payload_bytes).value() : usual_payload_bytes,
        request.diagnostics));
    sources.back()->description.name = request.source_name(file.name());
  }
  return sources;
}

}  // namespace

Format format() {
  return {.name = "pcap",
          .score = score_capture,
          .read = read_captures,
          .options = {{{payload_option, "SOURCE=64", "Decoding",
                        "How much of each packet's payload its event keeps"},
                       check_payload_bytes}},
          .write = write_pcapng,
          .endings = {".pcapng", ".pcap"},
          .is_own_output = is_own_pcapng};
}

}  // namespace tracebraid::pcap
