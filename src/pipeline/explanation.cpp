#include "tracebraid/explanation.hpp"

#include <ostream>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/report/report.hpp"
#include "formats/tables/arrow.hpp"
#include "formats/tables/model/paths_table.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/stream_sink.hpp"
#include "tracebraid/timeline.hpp"

namespace tracebraid {

Explanation Timeline::explain(const EpisodeOptions& episodes) const {
  return Explanation(
      analysis::explain(*pipeline_, episodes.empty() ? pipeline_->options().episodes : episodes));
}

std::size_t Explanation::size() const { return explained_->paths->size(); }

Episode Explanation::episode(std::size_t number) const {
  return explained_->paths->episode(number);
}

const Findings& Explanation::findings() const { return explained_->findings; }

ArrowArrayStream Explanation::paths(const TableOptions& part) const {
  tables::Relation table =
      tables::paths_table([paths = explained_->paths] { return paths; },
                          {part.begin.value_or(no_time), part.end.value_or(end_of_time)});
  const tables::Projection projection = tables::columns_named(table.columns, part.columns);
  return tables::stream_of(std::move(table), projection, explained_);
}

std::string Explanation::to_text(std::string_view view_command) const {
  return analysis::explanation_text(*explained_, view_command);
}

std::string Explanation::to_html(std::string_view view_command) const {
  return analysis::explanation_page(*explained_, view_command);
}

void Explanation::write_json(std::ostream& out) const {
  analysis::write_explanation_json(*explained_, sink_to(out));
}

}  // namespace tracebraid
