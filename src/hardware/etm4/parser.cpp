#include "hardware/etm4/parser.hpp"

namespace tracebraid::coresight::etm4 {
namespace {

using PacketKind = Packet::Kind;

Packet reserved(Cursor& cursor) {
  cursor.fail("a reserved packet header");
  return {};
}

Packet only_if(bool is_allowed, const Packet& packet, Cursor& cursor) {
  if (!is_allowed) {
    cursor.fail("a packet that the trace unit's registers rule out");
  }
  return packet;
}

std::uint32_t read_count(Cursor& cursor) {
  return static_cast<std::uint32_t>(cursor.continued(35).value);
}

Packet parse_extension(std::size_t sync_zeros, Cursor& cursor) {
  switch (cursor.byte()) {
    case 0x00:
      cursor.put_back();
      return {cursor.sync(sync_zeros) ? PacketKind::sync : PacketKind::padding};
    case 0x03: return {PacketKind::discard};
    case 0x05: return {PacketKind::overflow};
    case 0x07: return {PacketKind::branch_future_flush};
    default: return reserved(cursor);
  }
}

Packet parse_trace_info(Cursor& cursor) {
  const std::uint32_t present = read_count(cursor);
  std::array<std::uint32_t, 5> sections{};  // Info, key, depth, threshold, commit window.
  for (unsigned index = 0; index < sections.size(); ++index) {
    if ((present >> index & 1U) != 0) {
      sections[index] = read_count(cursor);
    }
  }
  if (present >> sections.size() != 0) {
    cursor.fail("a trace info packet with unknown sections");
  }
  return {PacketKind::trace_info, (sections[0] & 1U) != 0, sections[2], sections[3]};
}

Packet parse_speculation(unsigned header, Cursor& cursor) {
  constexpr Atoms leading[] = {{}, {0b1, 1}, {0b11, 2}, {0b0, 1}};
  if (header <= 0x2C) {
    return {PacketKind::data_marker};
  }
  if (header == 0x2D) {
    return {.kind = PacketKind::commit, .count = read_count(cursor)};
  }
  if (header <= 0x2F) {
    return {PacketKind::cancel, header == 0x2F, read_count(cursor)};
  }
  if (header <= 0x37) {
    return {PacketKind::cancel, true, header >> 2U & 1U, 0, leading[header & 3U]};
  }
  return {PacketKind::cancel, true, (header >> 1U & 3U) + 2, 0, leading[header & 1U]};
}

}  // namespace

Packet Parser::parse(Cursor& cursor) const {
  const unsigned header = cursor.byte();
  switch (header >> 4U) {
    case 0x0: return parse_control(header, cursor);
    case 0x1: return parse_cycle_count(header, cursor);
    case 0x2:
    case 0x3: return parse_speculation(header, cursor);
    case 0x4:
    case 0x5:
    case 0x6: return parse_condition(header, cursor);
    case 0x7:
      return {.kind = header == 0x70 ? PacketKind::ignore : PacketKind::event,
              .count = header & 0xFU};
    case 0x8:
    case 0x9:
      return header == 0x88 ? Packet{PacketKind::timestamp_marker} : parse_address(header, cursor);
    case 0xA: return only_if(config_.has_q, parse_q(header, cursor), cursor);
    case 0xB: return only_if(config_.is_ete, parse_source_address(header, cursor), cursor);
    default: return {.kind = PacketKind::atoms, .atoms = atom_headers[header - first_atom_header]};
  }
}

Packet Parser::parse_control(unsigned header, Cursor& cursor) const {
  switch (header) {
    case 0x00: return parse_extension(sync_zeros, cursor);
    case 0x01: return parse_trace_info(cursor);
    case 0x02:
    case 0x03: {
      const std::uint64_t value = cursor.continued(64).over(timestamp_);
      const bool has_cycles = header == 0x03;
      return {PacketKind::timestamp, has_cycles, has_cycles ? read_count(cursor) : 0, value};
    }
    case 0x04: return {PacketKind::trace_on};
    case 0x05: return only_if(!config_.is_ete, {PacketKind::function_return}, cursor);
    case 0x06: return parse_exception(cursor);
    case 0x07: return only_if(!config_.is_ete, {PacketKind::exception_return}, cursor);
    case 0x08: return reserved(cursor);
    case 0x09:
      return only_if(config_.is_ete,
                     {PacketKind::instrumentation, false, cursor.byte() & 3U, cursor.little(8)},
                     cursor);
    case 0x0A: return only_if(config_.is_ete, {PacketKind::transaction_start}, cursor);
    case 0x0B: return only_if(config_.is_ete, {PacketKind::transaction_commit}, cursor);
    default: return parse_cycle_count(header, cursor);
  }
}

// The address packet that follows is part of the exception: they are committed or cancelled as one.
Packet Parser::parse_exception(Cursor& cursor) const {
  constexpr std::uint32_t transaction_failure = 0x18;
  const unsigned info = cursor.byte();
  std::uint32_t type = info >> 1U & 0x1FU;
  if (info >= 0x80) {
    type |= (cursor.byte() & 0x1FU) << 5U;
  }

  Packet packet;
  const unsigned header = cursor.byte();
  if (header >> 5U == 0b100) {
    packet = parse_address(header, cursor);
  } else if (config_.is_ete && (type == 0 || type == transaction_failure)) {
    cursor.put_back();  // An ignore packet stands for the address that these two lack.
  } else if (header != 0x70) {
    cursor.fail("an exception packet with no address");
  }
  packet.kind = config_.is_ete && type == transaction_failure ? PacketKind::transaction_failure
                                                              : PacketKind::exception;
  packet.flag = (info & 0x41U) == 0x40;
  packet.count = type;
  return packet;
}

Packet Parser::parse_cycle_count(unsigned header, Cursor& cursor) const {
  Packet packet{.kind = PacketKind::cycle_count, .flag = header != 0x0F};
  if (header >= 0x10) {
    packet.count = (header >> 2U & 3U) + 1;
    packet.value = header & 3U;
  } else if (header <= 0x0D) {
    const unsigned payload = cursor.byte();
    packet.count = (payload >> 4U) + (header == 0x0D ? config_.max_speculation - 15 : 1);
    packet.value = payload & 0xFU;
  } else {
    packet.count = config_.cycle_counts_commit ? read_count(cursor) : 0;
    packet.value = packet.flag ? read_count(cursor) : 0;
  }
  packet.count = config_.cycle_counts_commit ? packet.count : 0;
  packet.value = packet.flag ? packet.value + cycle_threshold_ : 0;
  return packet;
}

// Whether conditional instructions other than branches passed. Only the lengths matter here.
Packet Parser::parse_condition(unsigned header, Cursor& cursor) const {
  if (header == 0x47 || header == 0x4B || header == 0x4F || header >> 3U == 0x60 >> 3U) {
    return reserved(cursor);
  }
  if (header >> 4U == 0x5 || header == 0x6D) {
    cursor.byte();
  } else if (header >= 0x68) {
    for (unsigned keys = header <= 0x6B ? 2 : 1; keys != 0; --keys) {
      cursor.continued(42);
    }
  }
  return only_if(config_.traces_conditions, {PacketKind::condition}, cursor);
}

Packet Parser::parse_address(unsigned header, Cursor& cursor) const {
  Packet packet{PacketKind::address};
  if (header >= 0x90) {
    const std::optional<AddressForm> form = address_headers[header & 0xFU];
    if (!form) {
      return reserved(cursor);
    }
    packet.address = read_address(*form, cursor);
  } else if (header == 0x81) {
    packet.context = read_context(cursor);
  } else if (header != 0x80) {
    // 0x82, 0x83, 0x85 and 0x86 are 0x9A, 0x9B, 0x9D and 0x9E with a context.
    if (header > 0x86 || header == 0x84) {
      return reserved(cursor);
    }
    packet.address = read_address(*address_headers[header - 0x82 + 0xA], cursor);
    packet.context = read_context(cursor);
  }
  return packet;
}

Packet Parser::parse_q(unsigned header, Cursor& cursor) const {
  Packet packet{.kind = PacketKind::q, .flag = header != 0xAF};
  if (const auto form = address_headers[header & 0xFU]; form && form->bytes != 8) {
    packet.address = read_address(*form, cursor);
  } else if (header != 0xAC && header != 0xAF) {
    return reserved(cursor);
  }
  packet.count = packet.flag ? read_count(cursor) : 0;
  return packet;
}

Packet Parser::parse_source_address(unsigned header, Cursor& cursor) const {
  constexpr AddressForm forms[] = {{0, 0, 0}, {0, 0, 1}, {0, 0, 2}, {},     {2, 0},
                                   {2, 1},    {4, 0},    {4, 1},    {8, 0}, {8, 1}};
  if (header == 0xB3 || header > 0xB9) {
    return reserved(cursor);
  }
  return {.kind = PacketKind::source_address,
          .address = read_address(forms[header & 0xFU], cursor)};
}

ContextUpdate Parser::read_context(Cursor& cursor) const {
  constexpr Security states[] = {Security::secure, Security::non_secure, Security::root,
                                 Security::realm};
  const unsigned info = cursor.byte();
  const auto read_id = [&](unsigned present, unsigned bytes) -> std::optional<std::uint32_t> {
    if ((info & present) == 0) {
      return std::nullopt;
    }
    if (bytes == 0) {
      cursor.fail("a VMID or context ID, for which TRCIDR2 gives no size");
    }
    return static_cast<std::uint32_t>(cursor.little(bytes));
  };
  return {.is_64_bit = (info & 0x10U) != 0,
          .context = {.vmid = read_id(0x40, config_.vmid_bytes),
                      .context_id = read_id(0x80, config_.context_id_bytes),
                      .security = states[(info >> 5U & 1U) | (info >> 2U & 2U)],
                      .exception_level = static_cast<std::uint8_t>(info & 3U)}};
}

void Parser::accept(Packet& packet) {
  if (packet.address) {
    remember(*packet.address);
  } else if (packet.kind == PacketKind::timestamp) {
    timestamp_ = packet.value;
  } else if (packet.kind == PacketKind::trace_info) {
    recent_ = {};
    timestamp_ = 0;
    cycle_threshold_ = packet.value;
  }
}

}  // namespace tracebraid::coresight::etm4
