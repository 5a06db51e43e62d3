#include "formats/pcap/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>

namespace tracebraid::pcap {

std::string address_text(Bytes address) {
  if (address.size() == sizeof(in6_addr)) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(AF_INET6, address.data(), text.data(), text.size());
  }
  return address.size() == sizeof(in_addr) ? fmt::format("{}", fmt::join(address, "."))
                                           : fmt::format("{:02x}", fmt::join(address, ":"));
}

}  // namespace tracebraid::pcap
