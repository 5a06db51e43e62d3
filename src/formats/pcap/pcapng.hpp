#pragma once

#include <cstddef>
#include <cstdint>

/// The numbers of draft-ietf-opsawg-pcapng. A block is its type, its length, a body that ends in
/// options, and its length again.
namespace tracebraid::pcap::ng {

inline constexpr std::uint32_t section_block = 0x0A0D0D0A;
inline constexpr std::uint32_t interface_block = 1;
inline constexpr std::uint32_t obsolete_packet_block = 2;
inline constexpr std::uint32_t simple_packet_block = 3;
inline constexpr std::uint32_t statistics_block = 5;
inline constexpr std::uint32_t packet_block = 6;

inline constexpr std::uint32_t byte_order_magic = 0x1A2B3C4D;
inline constexpr std::size_t framing_size = 12;

inline constexpr std::uint16_t end_of_options = 0;
inline constexpr std::uint16_t comment = 1;
inline constexpr std::uint16_t shb_userappl = 4;
inline constexpr std::uint16_t if_name = 2;
inline constexpr std::uint16_t if_tsresol = 9;
inline constexpr std::uint16_t if_tsoffset = 14;
inline constexpr std::uint16_t epb_flags = 2;
inline constexpr std::uint16_t epb_dropcount = 4;
inline constexpr std::uint16_t isb_ifdrop = 5;
inline constexpr std::uint16_t isb_osdrop = 7;

[[nodiscard]] constexpr std::size_t padded(std::size_t size) { return (size + 3) / 4 * 4; }

}  // namespace tracebraid::pcap::ng
