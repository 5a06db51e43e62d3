#include "formats/tables/model/slice_rows.hpp"

#include "formats/tables/model/cursor.hpp"
#include "formats/tables/model/slice_args.hpp"
#include "model/witnessed_braid.hpp"

namespace tracebraid::tables {
namespace {

constexpr std::size_t slice_block_bytes = std::size_t{64} * 1024;

/// The last block of the section.
struct SliceContents {
  std::vector<TimeSpan> spans;  ///< By block.
  FoundProblems findings;
};

cache::Index index_of_slices(const Braid& braid, bool with_args) {
  return braid.index().with(
      cache::packed("slices", braid.selection().events, braid.selection().sources, with_args));
}

/// From the model, and into the index.
class InterpretedSlices {
public:
  InterpretedSlices(const Braid& braid, TimeSpan window, bool with_args)
      : braid_(braid),
        window_(window),
        with_args_(with_args),
        section_(index_of_slices(braid, with_args)) {
    // To keep the events of open slices costs time, so it is done only for `args`.
    cursor_.emplace(
        threads_,
        ModelCursor<meaning::Slice>::Part{{.slices = true, .slice_events = with_args},
                                          &meaning::Activity::slices,
                                          [](const meaning::Slice& slice) { return slice.begin; }},
        TimeSpan());
  }

  const SliceRow* next() {
    while (cursor_ && cursor_->advance()) {
      const bool is_wanted = window_.contains((*cursor_)->begin);
      if (is_wanted || section_.is_on()) {
        fill_row(*cursor_);
      }
      if (section_.is_on()) {
        keep_row();
      }
      if (is_wanted) {
        return &row_;
      }
    }
    finish();
    return nullptr;
  }

private:
  void fill_row(const ModelCursor<meaning::Slice>& slice) {
    args_.clear();
    if (with_args_) {
      args_writer_.append(args_, *slice);
    }
    const meaning::Track& track = slice.track(slice->track);
    row_ = {slice->begin,
            slice->end,
            slice->error,
            slice.source(slice->source),
            slice.name(track.name),
            slice.name(slice->name),
            view(args_),
            slice->depth,
            track.thread,
            slice->id,
            slice->parent,
            slice->self,
            slice->active,
            slice->self_active};
  }

  void keep_row() {
    block_.add(row_);
    if (block_.bytes().size() >= slice_block_bytes) {
      end_block();
    }
  }

  void end_block() {
    section_.add_block(block_.bytes());
    spans_.push_back(block_.span());
    block_.clear();
  }

  void finish() {
    if (!cursor_ || cursor_->model().output.rests_on_programs) {
      return;
    }
    cursor_.reset();  // Its pass tells what it has found as it ends.
    end_block();
    section_.add_block(cache::packed(SliceContents{std::move(spans_), braid_.findings()}));
    section_.commit();
  }

  WitnessedBraid braid_;
  ThreadDirectory threads_{braid_};
  TimeSpan window_;
  bool with_args_;
  std::optional<ModelCursor<meaning::Slice>> cursor_;
  ArgsWriter args_writer_;
  TextBuffer args_;
  SliceRow row_;

  cache::SectionWriter section_;
  SliceBlockWriter block_;
  std::vector<TimeSpan> spans_;
};

/// From the index, as far as that goes.
class SliceReader {
public:
  SliceReader(const Braid& braid, TimeSpan window, bool with_args)
      : braid_(braid), window_(window), with_args_(with_args) {
    if (!recall(with_args) && (with_args || !recall(true))) {
      interpreted_.emplace(braid, window, with_args);
    }
  }
  SliceReader(const SliceReader&) = delete;
  SliceReader& operator=(const SliceReader&) = delete;
  ~SliceReader() {
    if (!interpreted_) {
      contents_.findings.report_to(braid_);
    }
  }

  const SliceRow* next() {
    while (!interpreted_ && taken_ == rows_.size()) {
      if (next_block_ == contents_.spans.size()) {
        return nullptr;
      }
      if (const std::size_t number = next_block_++; contents_.spans[number].overlaps(window_)) {
        read_block(number);
      }
    }
    return interpreted_ ? interpreted_->next() : &rows_[taken_++];
  }

private:
  bool recall(bool with_args) {
    section_ = index_of_slices(braid_, with_args).read();
    const std::optional<std::string> last = section_ ? section_->last_block() : std::nullopt;
    return last && cache::unpack(*last, cache::NoLinks(), contents_);
  }

  void read_block(std::size_t number) {
    given_ += std::exchange(taken_, 0);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `recall` has found it.
    block_ = section_->block(number);
    if (auto rows = block_ ? read_slice_block(*block_, window_) : std::nullopt) {
      rows_ = std::move(*rows);
      return;
    }
    // The model gives the same rows in the same order.
    interpreted_.emplace(braid_, window_, with_args_);
    for (; given_ != 0; --given_) {
      interpreted_->next();
    }
  }

  const Braid& braid_;
  TimeSpan window_;
  bool with_args_;
  std::optional<InterpretedSlices> interpreted_;

  std::optional<cache::Section> section_;
  SliceContents contents_;
  std::size_t next_block_ = 0;
  std::optional<std::string> block_;
  std::vector<SliceRow> rows_;
  std::size_t taken_ = 0;
  std::uint64_t given_ = 0;  // Of the blocks before.
};

}  // namespace

RecordReader<SliceRow> read_slices(const Braid& braid, TimeSpan window, bool with_args) {
  return
      [reader = std::make_shared<SliceReader>(braid, window, with_args)] { return reader->next(); };
}

}  // namespace tracebraid::tables
