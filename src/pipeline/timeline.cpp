#include "tracebraid/timeline.hpp"

#include <ostream>

#include "base/output_file.hpp"
#include "formats/tables/sql.hpp"
#include "formats/text/print.hpp"
#include "pipeline/census.hpp"
#include "pipeline/output_format.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/stream_sink.hpp"

namespace tracebraid {
namespace {

tables::OutputGuard guard_of(const Pipeline& pipeline) {
  return [&pipeline](const std::string& path) { pipeline.inputs().refuse_as_output(path); };
}

}  // namespace

Timeline::Timeline(Options options) : Timeline(std::move(options), {}) {}

Timeline::Timeline(Options options, std::string_view solved_clocks)
    : pipeline_(std::make_shared<Pipeline>(std::move(options), solved_clocks)),
      tables_(std::make_shared<tables::Tables>(pipeline_, pipeline_->clock_report(),
                                               pipeline_->selection())) {}

Events Timeline::events() const { return Events(pipeline_); }

void Timeline::print(std::ostream& out, const PrintOptions& options) const {
  text::print(*pipeline_, options, sink_to(out));
}

void Timeline::merge(const std::string& path, const MergeOptions& options) const {
  const Format& format = output_format(path, options);
  pipeline_->inputs().refuse_as_output(path);
  PendingOutput output(path);
  format.write(*pipeline_, output, options);
  output.commit();
}

void Timeline::query(std::string_view sql, std::ostream& out, QueryFormat format) const {
  tables::print_query(tables_.get(), sql, format, sink_to(out), guard_of(*pipeline_));
}

ArrowArrayStream Timeline::query(std::string_view sql) const {
  return tables::stream_query(*tables_, sql, guard_of(*pipeline_));
}

ArrowArrayStream Timeline::table(std::string_view name, const TableOptions& part) const {
  return tables_->stream_standard(name, part);
}

ArrowArrayStream Timeline::event_table(std::string_view name, const TableOptions& part) const {
  return tables_->stream_typed(name, part);
}

Summary Timeline::summary() const { return summarise(*pipeline_); }

const ClockReport& Timeline::clock_report() const { return pipeline_->clock_report(); }

std::string Timeline::solved_clocks() const { return pipeline_->solved_clocks(); }

void Timeline::write_clock_report(const std::string& path) const {
  save(path, to_html(clock_report()));
}

void Timeline::save(const std::string& path, std::string_view content) const {
  pipeline_->inputs().refuse_as_output(path);
  PendingOutput output(path);
  OutputFile file(output.path(), path);
  file.write(content);
  file.close();
  output.commit();
}

Totals Timeline::check() const { return count_events(*pipeline_); }

std::vector<Problem> Timeline::problems() const { return pipeline_->problems(); }

std::vector<Problem> dump(Options options, std::ostream& out) {
  options = with_rig_files_read(std::move(options));
  Workers workers(options.threads);
  Diagnostics diagnostics(options.strict);
  const ScannedInputs inputs(options, workers, diagnostics);
  Diagnostics found_by_dump(options.strict);
  for (const auto& source : inputs.sources()) {
    source->dump(sink_to(out), found_by_dump);
  }
  diagnostics.absorb(found_by_dump);
  return diagnostics.problems();
}

void query_files(std::string_view sql, std::ostream& out, QueryFormat format) {
  tables::print_query(nullptr, sql, format, sink_to(out), nullptr);
}

std::string_view version() { return TRACEBRAID_VERSION; }

void remove_temporary_files() { TemporaryFolder::remove_all(); }

}  // namespace tracebraid
