// The pages that the daemon serves and that --html writes. Their markup and prose are in pages/.
#pragma once

#include "pgoloop/model/workspace.hpp"
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/jobs.hpp"

namespace pgoloop::site {

// A file has no links to other pages, and has all its parts in it.
enum class Medium { File, Daemon };

struct Site {
  Workspace workspace;
  Medium medium = Medium::File;
};

// Which part of a long list is wanted.
struct Query {
  std::string words;
  std::int64_t page = 1;
};
constexpr std::int64_t max_page = 100'000;

std::string comparison_page(const Site& site, const report::Verdict& verdict);
std::string generation_page(const Site& site, const store::Store& store, const store::Generation& generation);

// The rest are for the daemon alone.
std::string generations_page(const Site& site, const store::Store& store, const Query& query);
std::string jobs_page(const Site& site, const store::Store& store, const Query& query);
std::string trends_page(const Site& site, const store::Store& store);
std::string samples_page(const Site& site, const store::Store& store);
std::string job_page(const Site& site, const store::Store& store, const store::JobRecord& job);
std::string coverage_page(const Site& site, const store::Store& store, const store::Generation& generation);
std::string inlines_page(const Site& site, const store::Store& store, const store::Generation& generation,
                         const Query& query);
// Its pages count from the end.
std::string log_page(const Site& site, const store::Store& store, StageId stage, const Query& query);
std::string source_page(const Site& site, const store::Store& store, const store::Generation& generation,
                        const std::string& file, int line);
std::string error_page(const Site& site, int status, const Error& error);
// It says nothing of the project.
std::string sign_in_page(bool was_wrong);

}  // namespace pgoloop::site
