#include "formats/tables/model/paths_table.hpp"

#include "analysis/explain/episodes.hpp"

namespace tracebraid::tables {
namespace {

class StepCursor {
public:
  StepCursor(std::shared_ptr<const analysis::Paths> paths, TimeSpan window)
      : paths_(std::move(paths)), window_(window) {}

  bool advance() {
    ++step_;
    while (path_ == nullptr || step_ >= path_->steps.size()) {
      if (next_ == paths_->size()) {
        return false;
      }
      path_ = window_.contains(paths_->begin_of(next_)) ? &reader_.read(next_) : nullptr;
      ++next_;
      step_ = 0;
    }
    return true;
  }

  [[nodiscard]] std::int64_t episode() const { return static_cast<std::int64_t>(next_ - 1); }
  [[nodiscard]] const analysis::Path& path() const { return *path_; }
  [[nodiscard]] const analysis::PathStep& step() const { return path_->steps[step_]; }
  [[nodiscard]] const analysis::Circumstance& what() const {
    return paths_->circumstances[step().circumstance];
  }
  void append_key(TextBuffer& out) const { paths_->append_key(out, *path_); }

private:
  std::shared_ptr<const analysis::Paths> paths_;
  TimeSpan window_;
  analysis::Paths::Reader reader_{*paths_};
  const analysis::Path* path_ = nullptr;
  std::size_t next_ = 0;
  std::size_t step_ = 0;
};

void add_unless_empty(Column& column, std::string_view text) {
  text.empty() ? column.add_null() : column.add_text(text);
}

}  // namespace

std::shared_ptr<const analysis::Paths> PathsOfOptions::get() const {
  const std::scoped_lock lock(mutex_);
  if (!paths_) {
    paths_ = analysis::find_paths(braid_, braid_.options().episodes);
  }
  return paths_;
}

Relation paths_table(std::function<std::shared_ptr<const analysis::Paths>()> paths,
                     TimeSpan window) {
  using enum Storage;
  using S = const StepCursor&;
  return record_relation<StepCursor>(
      {
          {"episode", int64, [](Column& c, S s) { c.add_number(s.episode()); }},
          {"ts", int64, [](Column& c, S s) { c.add_number(s.step().time); }},
          {"dur", int64, [](Column& c, S s) { c.add_number(s.step().duration); }},
          {"err", int64, [](Column& c, S s) { c.add_unless(no_bound, s.step().error); }},
          {"source", text, [](Column& c, S s) { c.add_text(s.what().source); }},
          {"thread", text, [](Column& c, S s) { add_unless_empty(c, s.what().thread); }},
          {"state", text, [](Column& c, S s) { c.add_text(to_string(s.what().state)); }},
          {"by", text, [](Column& c, S s) { add_unless_empty(c, s.what().by); }},
          {"slice", text, [](Column& c, S s) { add_unless_empty(c, s.what().slice); }},
          {"tid", int64, [](Column& c, S s) { c.add_optional(s.what().tid); }},
          {"waiter", text, [](Column& c, S s) { add_unless_empty(c, s.what().waiter); }},
          {"thread_id", int64, [](Column& c, S s) { c.add_optional(s.what().thread_id); }},
          {"latency_err", int64,
           [](Column& c, S s) { c.add_unless(no_bound, s.step().latency_error); }},
          {"key", json,
           [](Column& c, S s) {
             s.append_key(c.values);
             c.end_string();
           }},
          {"episode_dur", int64, [](Column& c, S s) { c.add_number(s.path().duration); }},
      },
      [paths = std::move(paths), window] {
        return [cursor = std::make_shared<StepCursor>(paths(), window)] {
          return cursor->advance() ? cursor.get() : nullptr;
        };
      });
}

}  // namespace tracebraid::tables
