#include "runners/adapters/common/maven_project.h"

#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string_view>

#include "base/system.h"
#include "base/text.h"

namespace testscope::runners {
namespace {

// Reads the settings that a module inherits from a POM with `text`.
void ReadInheritedMavenSettings(std::string_view text, MavenProject& project) {
  project.has_fail_fast_setting |= text.contains("skipAfterFailureCount");
  constexpr std::string_view kPlugin = ">maven-surefire-plugin<";
  for (size_t start = text.find(kPlugin); start != std::string_view::npos;
       start = text.find(kPlugin, start + 1)) {
    project.has_surefire_executions |=
        text.substr(start, text.find("</plugin>", start) - start).contains("<execution>");
  }
}

void ReadMavenSettings(const std::filesystem::path& path, MavenProject& project) {
  const std::string text = ReadFile(path).value_or("");
  project.has_submodules |= text.contains("<module>") || text.contains("<subproject>");
  ReadInheritedMavenSettings(text, project);
}

std::string GetPomValue(pugi::xml_node node, const char* name) {
  return std::string(Trim(node.child_value(name)));
}

// Returns whether the POM at `path` is the one that the element `parent` names. Maven infers a
// coordinate that is omitted, and one with a property can have any value.
bool IsParentPom(const std::filesystem::path& path, pugi::xml_node parent) {
  pugi::xml_document document;
  if (!document.load_file(path.c_str())) return false;
  const pugi::xml_node pom = document.child("project");
  return std::ranges::all_of(std::array{"groupId", "artifactId", "version"}, [&](const char* name) {
    const std::string expected = GetPomValue(parent, name);
    const bool is_inherited = !pom.child(name) && std::string_view(name) != "artifactId";
    const std::string actual = GetPomValue(is_inherited ? pom.child("parent") : pom, name);
    return expected.empty() || expected.contains('$') || expected == actual;
  });
}

// Returns the POM that the element `parent` of a POM in `directory` names, or an empty path.
std::filesystem::path FindParentPom(pugi::xml_node parent, const std::filesystem::path& directory,
                                    std::span<const std::filesystem::path> project_poms,
                                    const std::filesystem::path& repository) {
  const std::string relative_path =
      parent.child("relativePath") ? GetPomValue(parent, "relativePath") : "..";
  std::filesystem::path path = directory / relative_path;
  if (std::error_code ignored_error; is_directory(path, ignored_error)) path /= "pom.xml";
  if (!relative_path.empty() && IsParentPom(path, parent)) return path.lexically_normal();
  std::string group_directory = GetPomValue(parent, "groupId");
  const std::string artifact = GetPomValue(parent, "artifactId");
  const std::string version = GetPomValue(parent, "version");
  if (artifact.empty()) return {};
  for (const std::filesystem::path& pom : project_poms) {
    if (IsParentPom(pom, parent)) return pom;
  }
  // Maven may use another local repository, in which a snapshot can have other contents.
  if (version.ends_with("-SNAPSHOT")) return {};
  std::ranges::replace(group_directory, '.', '/');
  return repository / group_directory / artifact / version / (artifact + '-' + version + ".pom");
}

// Reads the ancestors of `project_poms`. One that cannot be read may have executions.
void ReadParentPoms(const std::vector<std::filesystem::path>& project_poms,
                    const std::filesystem::path& repository, MavenProject& project) {
  std::set<std::filesystem::path> known_poms(project_poms.begin(), project_poms.end());
  for (std::filesystem::path path : project_poms) {
    while (true) {
      pugi::xml_document document;
      project.has_surefire_executions |= !document.load_file(path.c_str());
      const pugi::xml_node parent = document.child("project").child("parent");
      if (!parent) break;
      path = FindParentPom(parent, path.parent_path(), project_poms, repository);
      if (!known_poms.insert(path).second) break;
      ReadInheritedMavenSettings(ReadFile(path).value_or(""), project);
    }
  }
}

// Returns whether `directory` can contain no module and no report of this build. A project in a
// build directory belongs to a nested build, such as one that a test starts.
bool IsOutsideMavenBuild(const std::filesystem::path& directory,
                         const std::filesystem::path& root) {
  const std::string name = directory.filename();
  std::error_code ignored_error;
  if (exists(directory / "pom.xml", ignored_error))
    return std::ranges::contains(directory.parent_path().lexically_relative(root), "target");
  return name.starts_with('.') || name == "node_modules" || name == "classes" ||
         name == "test-classes" || name == "junitreports";
}

}  // namespace

MavenProject ScanMavenProject(const std::filesystem::path& root, const std::string& root_pom_name,
                              const std::filesystem::path& repository) {
  MavenProject project{.modules = {"."}};
  ReadMavenSettings(root / root_pom_name, project);
  ReadMavenSettings(root / ".mvn/maven.config", project);
  std::vector<std::filesystem::path> poms = {root / root_pom_name};
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(
           root, std::filesystem::directory_options::skip_permission_denied, error);
       !error && entry != std::default_sentinel; entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    const std::string name = path.filename();
    std::error_code ignored_error;
    if (entry->is_directory(ignored_error)) {
      if (IsOutsideMavenBuild(path, root)) entry.disable_recursion_pending();
    } else if (name == "pom.xml" && entry.depth() > 0) {
      project.modules.push_back(path.parent_path().lexically_relative(root));
      ReadMavenSettings(path, project);
      // A POM below "src" is usually the input of a test or a template, with an unknown parent.
      if (!std::ranges::contains(path.lexically_relative(root), "src")) poms.push_back(path);
    } else if (name.starts_with("TEST-") && name.ends_with(".xml")) {
      project.report_paths.push_back(path);
    }
  }
  ReadParentPoms(poms, repository, project);
  std::ranges::sort(project.report_paths);
  return project;
}

}  // namespace testscope::runners
