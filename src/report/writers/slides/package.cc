#include <zip.h>

#include <memory>
#include <utility>

#include "base/format.h"
#include "report/writers/slides/deck.h"

namespace testscope::report {
namespace {

constexpr std::string_view kSlideNamespaces =
    R"(xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" )"
    R"(xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" )"
    R"(xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships")";

struct Relationship {
  std::string_view type;
  std::string target;
};

// An Office Open XML package.
class Package {
 public:
  // Adds the XML part at `path`. Its `relationships` get the IDs "rId1", "rId2" and so on.
  void AddXml(const std::string& path, std::string_view type, std::string_view xml,
              const std::vector<Relationship>& relationships = {}) {
    content_types_xml_ += Format(R"(<Override PartName="/{}" ContentType="{}{}+xml"/>)", path,
                                 kContentTypePrefix, type);
    AddFile(path, PrependXmlDeclaration(xml));
    if (!relationships.empty()) AddRelationships(path, relationships);
  }

  // Adds `relationships` to the part at `path`, or to the package itself if `path` is empty.
  void AddRelationships(const std::string& path, const std::vector<Relationship>& relationships) {
    std::string xml =
        R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">)";
    for (size_t i = 0; i < relationships.size(); ++i) {
      xml += Format(R"(<Relationship Id="rId{}" Target="{}" Type="http://schemas.)"
                    R"(openxmlformats.org/officeDocument/2006/relationships/{}"/>)",
                    i + 1, relationships[i].target, relationships[i].type);
    }
    const size_t name_offset = path.rfind('/') + 1;
    AddFile(Format("{}_rels/{}.rels", path.substr(0, name_offset), path.substr(name_offset)),
            PrependXmlDeclaration(xml + "</Relationships>"));
  }

  void AddFile(std::string path, std::string bytes) {
    files_.emplace_back(std::move(path), std::move(bytes));
  }

  Result<std::string> BuildZipArchive() && {
    files_.emplace(
        files_.begin(), "[Content_Types].xml",
        PrependXmlDeclaration(Format(
            R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">)"
            R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.)"
            R"(relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>)"
            R"(<Default Extension="xlsx" ContentType="{}spreadsheetml.sheet"/>{}</Types>)",
            kContentTypePrefix, content_types_xml_)));
    const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> buffer(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    zip_t* zip = zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr);
    zip_source_keep(buffer.get());
    for (const auto& [path, bytes] : files_) {
      zip_file_add(zip, path.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    }
    zip_stat_t stat;
    if (zip_close(zip) != 0) {
      const auto error =
          Fail(ErrorKind::kUnavailable, "cannot write the .pptx archive: {}", zip_strerror(zip));
      zip_discard(zip);
      return error;
    }
    zip_source_stat(buffer.get(), &stat);
    std::string bytes(stat.size, '\0');
    zip_source_open(buffer.get());
    zip_source_read(buffer.get(), bytes.data(), bytes.size());
    zip_source_close(buffer.get());
    return bytes;
  }

 private:
  static constexpr std::string_view kContentTypePrefix =
      "application/vnd.openxmlformats-officedocument.";

  static std::string PrependXmlDeclaration(std::string_view xml) {
    return Format("<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n{}", xml);
  }

  std::vector<std::pair<std::string, std::string>> files_;
  std::string content_types_xml_;
};

std::string BuildShapeTreeXml(std::string_view shapes) {
  return Format(R"(<p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/>)"
                R"(</p:nvGrpSpPr><p:grpSpPr/>{}</p:spTree>)",
                shapes);
}

std::string BuildThemeXml() {
  std::string colors;
  const auto add_color = [&](const std::string& name, uint32_t rgb) {
    colors += Format(R"(<a:{0}><a:srgbClr val="{1:06X}"/></a:{0}>)", name, rgb);
  };
  add_color("dk1", kTextColor);
  add_color("lt1", 0xFFFFFF);
  add_color("dk2", kMutedTextColor);
  add_color("lt2", kBackgroundColor);
  for (size_t i = 0; i < 6; ++i) add_color(Format("accent{}", i + 1), Chart().GetSeriesColor(i));
  add_color("hlink", kBlue);
  add_color("folHlink", kMutedTextColor);
  constexpr std::string_view kFill = R"(<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>)";
  return Format(
      R"(<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="Testscope">)"
      R"(<a:themeElements><a:clrScheme name="Testscope">{0}</a:clrScheme>)"
      R"(<a:fontScheme name="Testscope"><a:majorFont>{1}</a:majorFont><a:minorFont>{1})"
      R"(</a:minorFont></a:fontScheme><a:fmtScheme name="Testscope">)"
      R"(<a:fillStyleLst>{2}{2}{2}</a:fillStyleLst><a:lnStyleLst>{3}{3}{3}</a:lnStyleLst>)"
      R"(<a:effectStyleLst>{4}{4}{4}</a:effectStyleLst><a:bgFillStyleLst>{2}{2}{2})"
      R"(</a:bgFillStyleLst></a:fmtScheme></a:themeElements></a:theme>)",
      colors, R"(<a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/>)", kFill,
      Format(R"(<a:ln w="9525">{}</a:ln>)", kFill),
      "<a:effectStyle><a:effectLst/></a:effectStyle>");
}

void AddSlideMaster(Package& package) {
  const std::string title = BuildShapeTreeXml(BuildTitleShapeXml(2, kSlideTitle, "<a:p/>"));
  package.AddXml("ppt/theme/theme1.xml", "theme", BuildThemeXml());
  package.AddXml(
      "ppt/slideMasters/slideMaster1.xml", "presentationml.slideMaster",
      Format(R"(<p:sldMaster {}><p:cSld><p:bg><p:bgRef idx="1001"><a:schemeClr val="bg1"/>)"
             R"(</p:bgRef></p:bg>{}</p:cSld><p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2")"
             R"( accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4")"
             R"( accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>)"
             R"(<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="rId1"/>)"
             R"(</p:sldLayoutIdLst><p:txStyles><p:titleStyle><a:lvl1pPr algn="l">)"
             R"(<a:defRPr sz="2600" b="1"><a:latin typeface="+mj-lt"/></a:defRPr></a:lvl1pPr>)"
             R"(</p:titleStyle><p:bodyStyle/><p:otherStyle/></p:txStyles></p:sldMaster>)",
             kSlideNamespaces, title),
      {{"slideLayout", "../slideLayouts/slideLayout1.xml"}, {"theme", "../theme/theme1.xml"}});
  package.AddXml("ppt/slideLayouts/slideLayout1.xml", "presentationml.slideLayout",
                 Format(R"(<p:sldLayout {} type="titleOnly"><p:cSld name="Title Only">{})"
                        R"(</p:cSld></p:sldLayout>)",
                        kSlideNamespaces, title),
                 {{"slideMaster", "../slideMasters/slideMaster1.xml"}});
}

void AddSlide(Package& package, const Slide& slide, size_t slide_number, size_t& chart_count) {
  std::vector<Relationship> relationships{{"slideLayout", "../slideLayouts/slideLayout1.xml"}};
  for (const SlideChart& chart : slide.charts()) {
    const std::string path = Format("charts/chart{}.xml", ++chart_count);
    const std::string workbook_path = Format("embeddings/data{}.xlsx", chart_count);
    package.AddXml("ppt/" + path, "drawingml.chart", chart.xml,
                   {{"package", "../" + workbook_path}});
    package.AddFile("ppt/" + workbook_path, chart.workbook);
    relationships.push_back({"chart", "../" + path});
  }
  package.AddXml(Format("ppt/slides/slide{}.xml", slide_number), "presentationml.slide",
                 Format("<p:sld {}><p:cSld>{}</p:cSld></p:sld>", kSlideNamespaces,
                        BuildShapeTreeXml(slide.shapes())),
                 relationships);
}

}  // namespace

Result<std::string> BuildPptxArchive(const std::vector<Slide>& slides) {
  Package package;
  package.AddRelationships("", {{"officeDocument", "ppt/presentation.xml"}});
  AddSlideMaster(package);
  std::vector<Relationship> relationships{{"slideMaster", "slideMasters/slideMaster1.xml"},
                                          {"theme", "theme/theme1.xml"}};
  std::string slide_ids;
  size_t chart_count = 0;
  for (size_t slide_number = 1; slide_number <= slides.size(); ++slide_number) {
    AddSlide(package, slides[slide_number - 1], slide_number, chart_count);
    relationships.push_back({"slide", Format("slides/slide{}.xml", slide_number)});
    slide_ids +=
        Format(R"(<p:sldId id="{}" r:id="rId{}"/>)", 255 + slide_number, relationships.size());
  }
  package.AddXml("ppt/presentation.xml", "presentationml.presentation.main",
                 Format(R"(<p:presentation {}><p:sldMasterIdLst>)"
                        R"(<p:sldMasterId id="2147483648" r:id="rId1"/></p:sldMasterIdLst>)"
                        R"(<p:sldIdLst>{}</p:sldIdLst><p:sldSz cx="12192000" cy="6858000"/>)"
                        R"(<p:notesSz cx="6858000" cy="9144000"/></p:presentation>)",
                        kSlideNamespaces, slide_ids),
                 relationships);
  return std::move(package).BuildZipArchive();
}

}  // namespace testscope::report
