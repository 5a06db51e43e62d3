#include "formats/perfetto/write/packet_sink.hpp"

#include <zlib.h>

#include <new>

#include "formats/perfetto/read/packets/schema.hpp"
#include "formats/perfetto/write/proto_writer.hpp"

namespace tracebraid::perfetto {
namespace {

/// Perfetto's limit for a compressed packet is 512 KB, and bytes may fail to shrink.
constexpr std::size_t deflate_input_limit = 480'000;

/// The size of the first of `packets`, tag and length included.
std::size_t first_packet_size(std::string_view packets) {
  reader::ProtoReader in(packets);
  return in.next() ? in.raw().size() : packets.size();
}

void append_deflate_packet(TextBuffer& out, std::string_view packets) {
  constexpr std::uint32_t trace_packet = 1;
  constexpr int level = 4;

  ProtoWriter writer(out);
  writer.message(trace_packet, [&] {
    writer.message(reader::payload::deflate, [&] {
      uLongf size = compressBound(packets.size());
      char* into = out.room(size);
      if (compress2(reinterpret_cast<Bytef*>(into), &size,
                    reinterpret_cast<const Bytef*>(packets.data()), packets.size(),
                    level) != Z_OK) {
        throw std::bad_alloc();
      }
      out.commit(into + size);
    });
  });
}

void append_deflated(TextBuffer& out, std::string_view packets) {
  while (!packets.empty()) {
    std::size_t size = first_packet_size(packets);
    while (size < packets.size()) {
      const std::size_t with_next = size + first_packet_size(packets.substr(size));
      if (with_next > deflate_input_limit) {
        break;
      }
      size = with_next;
    }
    if (size > deflate_input_limit) {
      out << packets.substr(0, size);
    } else {
      append_deflate_packet(out, packets.substr(0, size));
    }
    packets.remove_prefix(size);
  }
}

}  // namespace

PacketSink::PacketSink(const PendingOutput& output, bool compress, Workers& workers)
    : file_(output.path(), output.destination()), compress_(compress), workers_(workers) {}

void PacketSink::write(std::string_view packets) {
  if (!compress_ && pending_.empty() && gathered_.empty()) {
    file_.write(packets);
    return;
  }
  gathered_ += packets;
  if (gathered_.size() > deflate_input_limit / 2) {
    submit_gathered();
  }
}

void PacketSink::submit(std::function<void(TextBuffer&)> make) {
  submit_gathered();
  start(std::move(make));
}

void PacketSink::drain() {
  submit_gathered();
  while (!pending_.empty()) {
    write_oldest();
  }
}

void PacketSink::close() {
  drain();
  file_.close();
}

void PacketSink::submit_gathered() {
  if (!gathered_.empty()) {
    start([packets = std::exchange(gathered_, {})](TextBuffer& out) { out << packets; });
  }
}

void PacketSink::start(std::function<void(TextBuffer&)> make) {
  if (pending_.size() == most_pending()) {
    write_oldest();
  }
  if (spare_.empty()) {
    spare_.push_back(std::make_unique<Piece>());
  }
  Piece& piece = *pending_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  piece.job = workers_.start([&piece, make = std::move(make), compress = compress_] {
    make(piece.packets);
    if (compress) {
      append_deflated(piece.compressed, view(piece.packets));
    }
  });
}

void PacketSink::write_oldest() {
  Piece& piece = *pending_.front();
  piece.job.wait();
  piece.job = {};
  file_.write(view(compress_ ? piece.compressed : piece.packets));
  piece.packets.clear();
  piece.compressed.clear();
  spare_.push_back(std::move(pending_.front()));
  pending_.pop_front();
}

}  // namespace tracebraid::perfetto
