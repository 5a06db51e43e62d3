// A profile in the form of pprof's profile.proto.

#include <zlib.h>

#include <map>
#include <new>

#include "analysis/profile/stack_tree.hpp"
#include "base/escape.hpp"

namespace tracebraid {
namespace analysis {
namespace {

/// The numbers of the fields of Profile.
enum class PprofField : std::uint8_t {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
};

std::string varint_of(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) {
    bytes += static_cast<char>(value | 0x80U);
  }
  return bytes + static_cast<char>(value);
}

std::string number_at(unsigned field, std::uint64_t value) {
  return varint_of(field << 3U) + varint_of(value);
}

template <typename Field>
std::string bytes_at(Field field, const std::string& bytes) {
  return varint_of(static_cast<unsigned>(field) << 3U | 2U) + varint_of(bytes.size()) + bytes;
}

/// Compresses as it is written to, since deep stacks make the plain form many times larger.
class Gzip {
public:
  Gzip() {
    constexpr int with_gzip_header = 16;
    constexpr int usual_memory_level = 8;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                     usual_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { deflateEnd(&stream_); }

  void write(std::string_view bytes, int flush = Z_NO_FLUSH) {
    stream_.next_in = as_bytes(bytes).data();
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = piece_.data();
      stream_.avail_out = static_cast<uInt>(piece_.size());
      deflate(&stream_, flush);
      packed_ += as_text(Bytes(piece_).first(piece_.size() - stream_.avail_out));
    } while (stream_.avail_out == 0);
  }
  [[nodiscard]] std::string finish() {
    write({}, Z_FINISH);
    return std::move(packed_);
  }

private:
  z_stream stream_{};
  std::vector<std::uint8_t> piece_ = std::vector<std::uint8_t>(std::size_t{64} * 1024);
  std::string packed_;
};

class PprofWriter {
public:
  explicit PprofWriter(const Profile& profile) : profile_(profile) {}

  std::string write() {
    constexpr const char* types[][2] = {
        {"time", "nanoseconds"}, {"instructions", "count"}, {"samples", "count"}};
    const auto& [type, unit] = types[static_cast<unsigned>(profile_.weight)];
    string_id("");
    add(PprofField::sample_type, number_at(1, string_id(type)) + number_at(2, string_id(unit)));
    // It says that names, files, lines and inlining are resolved, so pprof looks for no binary.
    add(PprofField::mapping, number_at(1, only_mapping) + number_at(7, 1) + number_at(8, 1) +
                                 number_at(9, 1) + number_at(10, 1));
    for (const Profile::Node& node : profile_.nodes) {
      const bool is_inlined =
          profile_.frames[node.frame].is_inlined && node.parent != Profile::Node::root;
      const Place outer = is_inlined ? places_[node.parent] : Place{0, node.parent};
      places_.push_back({location_id(outer.location, node.frame), outer.caller});
      if (node.self != 0) {
        add_sample(node);
      }
    }
    return out_.finish();
  }

private:
  static constexpr std::uint64_t only_mapping = 1;

  /// A node in pprof's terms, where one location holds a frame and all that it is inlined in.
  struct Place {
    std::uint32_t location;
    std::uint32_t caller;  ///< The node of the next location out.
  };

  void add(PprofField field, const std::string& message) { out_.write(bytes_at(field, message)); }

  std::uint64_t string_id(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) {
      add(PprofField::string_table, valid_utf8(text));
    }
    return entry->second;
  }

  std::uint64_t function_id(const Profile::Frame& frame) {
    const std::uint64_t name = string_id(frame.function);
    const std::uint64_t file = string_id(frame.file);
    const auto [entry, is_new] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (is_new) {
      add(PprofField::function,
          number_at(1, entry->second) + number_at(2, name) + number_at(4, file));
    }
    return entry->second;
  }

  /// `inlined_in` is a location, or 0.
  std::uint32_t location_id(std::uint32_t inlined_in, std::uint32_t frame) {
    const auto [entry, is_new] = locations_.try_emplace({inlined_in, frame}, lines_.size());
    if (is_new) {
      const Profile::Frame& place = profile_.frames[frame];
      lines_.push_back(bytes_at(4, number_at(1, function_id(place)) + number_at(2, place.line)) +
                       lines_[inlined_in]);
      add(PprofField::location,
          number_at(1, entry->second) + number_at(2, only_mapping) + lines_.back());
    }
    return entry->second;
  }

  /// `node` is the last in `places_`.
  void add_sample(const Profile::Node& node) {
    std::string locations;
    for (auto index = static_cast<std::uint32_t>(places_.size() - 1); index != Profile::Node::root;
         index = places_[index].caller) {
      locations += varint_of(places_[index].location);
    }
    std::string sample = bytes_at(1, locations) + number_at(2, node.self);
    const Profile::Thread& thread = profile_.threads[node.thread];
    for (const auto& [key, value] :
         {std::pair("source", &thread.source), {"thread", &thread.name}}) {
      const std::uint64_t key_id = string_id(key);
      sample += bytes_at(3, number_at(1, key_id) + number_at(2, string_id(*value)));
    }
    add(PprofField::sample, sample);
  }

  const Profile& profile_;
  Gzip out_;
  std::map<std::string, std::uint64_t> strings_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> functions_;
  std::unordered_map<IdKey, std::uint32_t, IdKey::Hash> locations_;
  std::vector<std::string> lines_{""};  ///< By location: its Line fields, the innermost first.
  std::vector<Place> places_;           ///< By node.
};

}  // namespace
}  // namespace analysis

std::string to_pprof(const Profile& profile) { return analysis::PprofWriter(profile).write(); }

}  // namespace tracebraid
