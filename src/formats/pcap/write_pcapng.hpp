#pragma once

#include "model/format.hpp"

namespace tracebraid::pcap {

/// Writes the packets of all captures, whole, in the timeline's order and with its times.
void write_pcapng(const Braid& braid, const PendingOutput& output, const MergeOptions& options);

[[nodiscard]] bool is_own_pcapng(const InputFile& file);

}  // namespace tracebraid::pcap
