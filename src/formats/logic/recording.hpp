#pragma once

#include <optional>

#include "formats/logic/signal.hpp"
#include "model/format.hpp"

namespace tracebraid::logic {

/// What a file is opened with.
struct Opening {
  const InputFile& file;
  std::optional<std::uint64_t> sample_rate;  ///< From the user, in Hz.
  Diagnostics& diagnostics;
};

/// Signals over time, in one file.
///
/// Whether a value is a change depends on all that came before, and to find that out for a later
/// part costs as much as to decode the earlier ones. So a chunk is never a part of the time: it is
/// all of it, for some of the signals, and is decoded from the start as a stream.
class Recording : public Source {
public:
  [[nodiscard]] std::vector<Chunk> chunks(const Demand& /*demand*/) const final { return chunks_; }
  void dump(const TextSink& out, Diagnostics& diagnostics) const final;

protected:
  Recording(InputFile file, std::string_view kind);

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] std::span<const Signal> signals() const { return signals_; }
  [[nodiscard]] Clock& clock() { return description.clocks[sample_clock]; }

  /// A name that is taken gets a number. `origin` tells `dump` where in the file it is.
  std::uint32_t add_signal(std::string_view name, const TypePtr& value, std::string origin);
  /// Chunks are numbered from 0.
  void add_chunk(std::uint64_t size, std::uint64_t first, std::uint64_t last);
  /// Readings count samples, at this rate if it is known.
  void count_samples(std::optional<std::uint64_t> rate, Diagnostics& diagnostics);
  /// Readings are finer than the samples: an edge lies anywhere between two of those.
  void set_sample_rate(std::uint64_t rate);

private:
  InputFile file_;
  std::vector<Signal> signals_;
  std::vector<std::string> origins_;
  std::map<std::string, unsigned, std::less<>> name_uses_;
  std::vector<Chunk> chunks_;
};

/// Decodes a chunk of a Recording.
class ChangeDecoder : public Decoder {
public:
  bool decode(Batch& batch) final {
    changes.write_to(batch);
    batch_ = &batch;
    return read();
  }

protected:
  ChangeDecoder(const InputFile& file, std::span<const Signal> signals, const Demand& demand,
                Diagnostics& diagnostics)
      : changes(signals),
        file_(file),
        batch_bytes_(demand.batch_bytes),
        diagnostics_(diagnostics) {}

  /// Tells `changes` of values until `is_full`, and returns whether more may follow.
  virtual bool read() = 0;
  [[nodiscard]] bool is_full() const { return batch_->size_in_bytes() > batch_bytes_; }

  /// Reports bytes that cannot be read, and marks the place.
  void report_skipped(std::uint64_t offset, std::uint64_t size, std::string cause);
  void report_cut(std::uint64_t offset, std::uint64_t size);
  void report_disorder(std::uint64_t offset);

  Changes changes;

private:
  const InputFile& file_;
  std::size_t batch_bytes_;
  Diagnostics& diagnostics_;
  const Batch* batch_ = nullptr;
};

// Each kind of file scores a head, and opens a file that scored.

[[nodiscard]] Confidence score_vcd(std::string_view head);
[[nodiscard]] std::unique_ptr<Source> open_vcd(const Opening& opening);

[[nodiscard]] Confidence score_session(std::string_view head);
[[nodiscard]] std::unique_ptr<Source> open_session(const Opening& opening);

[[nodiscard]] Confidence score_table(std::string_view head);
[[nodiscard]] std::unique_ptr<Source> open_table(const Opening& opening);

}  // namespace tracebraid::logic
