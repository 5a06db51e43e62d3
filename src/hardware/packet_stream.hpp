#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "hardware/bits.hpp"
#include "hardware/protocol.hpp"

// The loop that cuts a stream into packets, for a decoder and for `dump` alike. A protocol supplies
// a Parser with these members:
//
//   SyncSearch find_start(Bytes, bool is_last)   where packets can be read from
//   Packet parse(Cursor&) const                  one packet; it may turn out short or malformed
//   void accept(Packet&)                         it was neither: update the compression state
//   std::string describe(const Packet&) const    for `dump`; empty for what is not worth a line
//
// Because `parse` changes nothing, a packet that the end of the bytes cuts is simply read again.

namespace tracebraid::coresight {

/// Reads the bytes of one packet. Past the end it gives zeros, so a parser need not check.
class Cursor {
public:
  Cursor(const std::uint8_t* at, const std::uint8_t* end) : at_(at), end_(end) {}

  std::uint8_t byte() {
    if (at_ == end_) [[unlikely]] {
      is_short_ = true;
      return 0;
    }
    return *at_++;
  }

  std::uint64_t little(unsigned bytes) {
    std::uint64_t value = 0;
    for (unsigned index = 0; index < bytes; ++index) {
      value |= std::uint64_t{byte()} << (8 * index);
    }
    return value;
  }

  /// The low bits of a value.
  struct Bits {
    std::uint64_t value = 0;
    unsigned count = 0;

    [[nodiscard]] std::uint64_t over(std::uint64_t old) const {
      return (old & ~low_bits(count)) | value;
    }
  };

  /// Up to `most` bits, seven a byte, while bit 7 says that more follow. The byte that reaches
  /// `most` is the last, and may hold eight.
  Bits continued(unsigned most) {
    Bits bits;
    while (true) {
      const std::uint64_t next = byte();
      if (most - bits.count <= 8) {
        return {bits.value | (next & low_bits(most - bits.count)) << bits.count, most};
      }
      bits = {bits.value | (next & 0x7FU) << bits.count, bits.count + 7};
      if (next < 0x80) {
        return bits;
      }
    }
  }

  /// After a zero header: reads a synchronisation packet of `zeros` zeros and 0x80, and returns
  /// true; or reads the zeros that come before those, and returns false.
  bool sync(std::size_t zeros) {
    const std::uint8_t* start = at_ - 1;
    while (at_ != end_ && *at_ == 0) {
      ++at_;
    }
    const auto run = static_cast<std::size_t>(at_ - start);
    if (run > zeros) {
      at_ -= zeros;
      return false;
    }
    if (byte() != 0x80 || run < zeros) {
      fail("a malformed synchronisation packet");
    }
    return true;
  }

  void put_back() { at_ -= is_short_ ? 0 : 1; }
  void fail(const char* cause) { fault_ = cause; }

  [[nodiscard]] const std::uint8_t* at() const { return at_; }
  [[nodiscard]] bool is_short() const { return is_short_; }
  [[nodiscard]] const char* fault() const { return fault_; }

private:
  const std::uint8_t* at_;
  const std::uint8_t* end_;
  const char* fault_ = nullptr;
  bool is_short_ = false;
};

/// Hands a stream's packets to `Sink`, which has these members:
///
///   const char* packet(const Packet&, Bytes)     null, or why the packet cannot be right
///   void damage(Bytes, std::string_view cause), void skipped(Bytes), void finish()
///   const uint8_t* skim(Parser&, at, end)        optional: reads common packets by itself
template <typename Parser, typename Sink>
class PacketStream final : public PacketReader {
public:
  PacketStream(Parser parser, Sink sink) : parser_(std::move(parser)), sink_(std::move(sink)) {}

  std::size_t read(Bytes bytes) override { return read_packets(bytes, false); }
  std::size_t read_last(Bytes bytes) override { return read_packets(bytes, true); }
  void finish() override { sink_.finish(); }

  [[nodiscard]] bool same_state(const PacketReader& reader) const override {
    const auto& other = static_cast<const PacketStream&>(reader);
    return is_aligned_ == other.is_aligned_ && parser_ == other.parser_ && sink_ == other.sink_;
  }

private:
  std::size_t read_packets(Bytes bytes, bool is_last) {
    const std::uint8_t* at = bytes.data();
    const std::uint8_t* const end = at + bytes.size();
    while (at != end && (is_aligned_ || align(at, end, is_last))) {
      if constexpr (requires { sink_.skim(parser_, at, end); }) {
        at = sink_.skim(parser_, at, end);
      }
      Cursor cursor(at, end);
      auto packet = parser_.parse(cursor);
      if (cursor.is_short()) {
        break;
      }
      const char* fault = cursor.fault();
      if (fault == nullptr) {
        parser_.accept(packet);
        fault = sink_.packet(packet, Bytes(at, cursor.at()));
      }
      if (fault == nullptr) {
        at = cursor.at();
      } else {
        sink_.damage(Bytes(at++, 1), fault);
        is_aligned_ = false;
      }
    }
    return static_cast<std::size_t>(at - bytes.data());
  }

  bool align(const std::uint8_t*& at, const std::uint8_t* end, bool is_last) {
    const SyncSearch search = parser_.find_start(Bytes(at, end), is_last);
    if (search.skipped != 0) {
      sink_.skipped(Bytes(at, search.skipped));
    }
    at += search.skipped;
    is_aligned_ = search.found;
    return is_aligned_;
  }

  Parser parser_;
  Sink sink_;
  bool is_aligned_ = false;
};

/// The Sink of `dump`.
template <typename Parser>
struct ListingSink {
  Parser parser;
  Listing* listing;

  template <typename Packet>
  const char* packet(const Packet& parsed, Bytes bytes) {
    if (const std::string meaning = parser.describe(parsed); !meaning.empty()) {
      listing->packet(bytes, meaning);
    }
    return nullptr;
  }
  void damage(Bytes bytes, std::string_view cause) { listing->damage(bytes, cause); }
  void skipped(Bytes bytes) { listing->skipped(bytes); }
  void finish() {}
  bool operator==(const ListingSink&) const = default;
};

template <typename Parser, typename Sink>
[[nodiscard]] std::unique_ptr<PacketReader> read_into(Parser parser, Sink sink) {
  return std::make_unique<PacketStream<Parser, Sink>>(std::move(parser), std::move(sink));
}

template <typename Parser>
[[nodiscard]] std::unique_ptr<PacketReader> list_into(const Parser& parser, Listing& listing) {
  return read_into(parser, ListingSink<Parser>{parser, &listing});
}

/// Where a Sink keeps its Flow. Readers with different Flows can be in the same state.
class FlowRef {
public:
  explicit FlowRef(Flow& flow) : flow_(&flow) {}

  Flow* operator->() const { return flow_; }
  Flow& operator*() const { return *flow_; }
  bool operator==(const FlowRef& /*other*/) const { return true; }

private:
  Flow* flow_;
};

}  // namespace tracebraid::coresight
