#include "formats/pcap/packet_rows.hpp"

#include "formats/pcap/address.hpp"

namespace tracebraid::pcap {
namespace {

struct NumberField {
  std::string name;
  FieldType type = FieldType::signed_integer;  // So that a difference in SQL cannot wrap.
};

struct PacketNames {
  std::array<std::string, 8> protocols{"packet", "tcp", "udp", "icmp", "ptp", "ntp", "can", "usb"};
  std::array<NumberField, number_count> numbers{{
      {"vlan"},
      {"ethertype", FieldType::address},
      {"protocol"},
      {"sport"},
      {"dport"},
      {"type"},
      {"code"},
      {"id"},
      {"seq"},
      {"ack"},
      {"flags", FieldType::address},
      {"ttl"},
      {"bus"},
      {"device"},
      {"endpoint", FieldType::address},
      {"status"},
      {"size"},
  }};
  std::string frame{frame_field};
  std::string direction = "direction";
  std::string comment = "comment";
  std::string length = "length";
  std::string source = "src";
  std::string destination = "dst";
  std::string kind = "kind";
  std::string payload = "payload";
};

const PacketNames& packet_names() {
  static const PacketNames names;
  return names;
}

}  // namespace

Slot PacketRows::text_of(Bytes address) {
  const std::uint64_t hash = load_little<std::uint32_t>(address.last(4).data()) * hash_multiplier;
  KnownAddress& known = addresses_[hash >> 56U];
  if (as_text(known.bytes) != as_text(address)) {
    known = {address, rows_.batch().store(address_text(address))};
  }
  return known.text;
}

void PacketRows::add(const Frame& frame, const Interface& interface, std::uint64_t number) {
  const PacketNames& names = packet_names();
  const Layers layers(frame, interface);
  Batch& batch = rows_.batch();
  rows_.begin(&names.protocols[static_cast<std::size_t>(layers.protocol)]);
  rows_.context(names.frame, FieldType::signed_integer, number);
  if (layers.direction != Direction::unknown) {
    rows_.context(names.direction, FieldType::text,
                  batch.store(layers.direction == Direction::in ? "in" : "out"));
  }
  if (!frame.comment.empty()) {
    rows_.context(names.comment, FieldType::text, batch.store(frame.comment));
  }
  rows_.field(names.length, FieldType::signed_integer, frame.length);
  if (!layers.source.empty()) {
    rows_.field(names.source, FieldType::text, text_of(layers.source));
  }
  if (!layers.destination.empty()) {
    rows_.field(names.destination, FieldType::text, text_of(layers.destination));
  }
  if (!layers.kind.empty()) {
    rows_.text(names.kind, layers.kind);
  }
  const bool has_hex_id = layers.protocol == Protocol::can || layers.protocol == Protocol::usb;
  for (std::uint32_t left = layers.numbers(); left != 0; left &= left - 1) {
    const auto which = static_cast<Number>(std::countr_zero(left));
    const NumberField& field = names.numbers[static_cast<std::size_t>(which)];
    rows_.field(field.name, has_hex_id && which == Number::id ? FieldType::address : field.type,
                layers[which]);
  }
  rows_.field(names.payload, FieldType::blob,
              batch.store(as_text(layers.payload).substr(0, payload_bytes_)));
  rows_.finish(frame.interface, frame.time ? RowTime{capture_clock, *frame.time} : RowTime{});
}

}  // namespace tracebraid::pcap
