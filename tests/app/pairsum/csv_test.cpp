#include "app/pairsum/csv.h"

#include <gmock/gmock.h>

namespace holdfast::pairsum {
namespace {

using testing::HasSubstr;

std::string complaint(std::string_view text, Interaction interaction = Interaction::distance) {
    const auto points = read_csv(text, interaction);
    return points ? "accepted" : points.error().message;
}

TEST(Csv, ReadsWhatSpreadsheetsSave) {
    const std::vector<Point> clean{{{0.5, -1.25, 1234.5}, {2, 0}}, {{0.001, 0, 1.125}, {0.75, 0}}};
    for (const char* text : {
             "0.5,-1.25,1234.5,2\n1e-3,0,1.125,.75",
             "\xef\xbb\xbfx;y;z;b\r\n0,5;-1,25;1234,5;2\r\n\r\n1,00E-03;0;1,125;0,75\r\n;;;\r\n",
             "sep=;\rSurvey 2024, part 3;;;\r\rX (m);Y (m);Z (m);B\r0,5;-1,25;1.234,5;2;\r0,001;0;1,125;0,75;\r\x1a",
             "\"0,5\",\"\u22121,25\",\"1\u00a0234,5\",2\n\"0,001\",0,\"1,125\",\"0,75\"\n",
             "0.5\t-1.25\t1,234.5\t+2\n0.001\t0\t1.125\t0.75\n",
             "# x y z b\n  0.5  -1.25 1234.5 2\n# a remark\n0.001 0 1.125 0.75\n",
             ",b,z,y,x,site\n0,2,1234.5,-1.25,0.5,\"a, b\"\n,b,z,y,x,site\n1,0.75,1.125,0,0.001,c\n",
             "x,y,z,charge\n[mm],[mm],[mm],C\n0.5,-1.25,1234.5,2\n0.001,0,1.125,0.75\n",
             ",east,north,up,mass\n,0.5,-1.25,1234.5,2\n,0.001,0,1.125,0.75\n",
         }) {
        const auto points = read_csv(text, Interaction::distance);
        ASSERT_TRUE(points) << text << points.error().message;
        EXPECT_TRUE(*points == clean) << text;
    }
}

TEST(Csv, ReadsUtf16) {
    std::string text = "\xff\xfe";
    for (const char c : std::string("1\t2\t3\t4\r\n")) text += {c, '\0'};
    EXPECT_EQ(read_csv(text, Interaction::distance).value().at(0).weight[0], 4);
}

TEST(Csv, FindsTheImaginaryPart) {
    for (const char* text : {"1,2,3,4,5", "x,y,z,Im(b),Re(b)\n1,2,3,5,4", "x,y,z,b (real),b (imag)\n1,2,3,4,5"}) {
        EXPECT_THAT(read_csv(text, Interaction::wave).value().at(0).weight, testing::ElementsAre(4, 5)) << text;
    }
    EXPECT_EQ(read_csv("id,east,north,up,mass\n7,1,2,3,4", Interaction::wave).value().at(0),
              (Point{{1, 2, 3}, {4, 0}}));
    EXPECT_THAT(complaint("x,y,z,b,time\n1,2,3,4,5", Interaction::wave), HasSubstr("line 1: if the column \"time\""));
    EXPECT_THAT(complaint("1,2,3,4,5\n1,2,3,4", Interaction::wave),
                HasSubstr("line 2: the imaginary part of b is missing"));
}

TEST(Csv, NamesTheLineAndTheCause) {
    for (const auto& [text, message] : std::vector<std::pair<const char*, const char*>>{
             {"x,y,z,b\r\n\r\n1,2,nan,4", "line 3: z is \"nan\", which is not finite"},
             {"1,2,3,4\n1,2,3,1e999", "line 2: b is \"1e999\", which is not finite"},
             {"1,2,3O,4\n1,2,3,4", "line 1: z is \"3O\", which is not a number"},
             {"x,y,z,b\nNA,NA,NA,NA\n1,2,3,4", "line 2: x is \"NA\""},
             {"1,2,3,4\n#N/A,2,3,4", "line 2: x is \"#N/A\""},
             {"1,2,3,4\n1,,3,4", "line 2: y is missing"},
             {"1,2,3,4\n1,2,3", "line 2: b is missing"},
             {"1,2,3,4\n1,2,3,4,5", "line 2: there are 5 values, but line 1 has 4"},
             {"1,2,3,4\n\"1,2,3,4\n1,2,3,4", "line 2: x is"},
             {"1,2,3\n", "line 1: there are 3 values, but the distance kernel takes 4"},
             {"0,5,1,5,2,5,3,5\n", "with decimal commas, separate values by semicolons"},
             {"0,5;1;2;3\n0.5;1;2;3", "line 2: x is \"0.5\", but \"0,5\" on line 1 has the other decimal mark"},
             {"x,y,z,x,b\n1,2,3,4,5", "line 1: two columns could be x"},
             {"x,y,z,b\n", "there are no points"},
             {"#x,y,z,b,1,2,3,4\nx,y,z,b,1,2,3,4\n", "there are no points"},
             {"", "there are no points"},
         }) {
        EXPECT_THAT(complaint(text), HasSubstr(message)) << text;
    }
}

TEST(Csv, AsksWhereAMarkCouldPartThousands) {
    EXPECT_THAT(complaint("1.234;2;3;4"), HasSubstr("line 1: x is \"1.234\", which could be 1.234 or 1234"));
    EXPECT_THAT(complaint("\"1,234\",2,3,4"), HasSubstr("--decimal"));
    EXPECT_EQ(read_csv("1.234;2;3;4", Interaction::distance, '.').value().at(0).place[0], 1.234);
    EXPECT_EQ(read_csv("1.234;2;3;4", Interaction::distance, ',').value().at(0).place[0], 1234);
    EXPECT_EQ(read_csv("1.234;0.5;3;4", Interaction::distance).value().at(0).place[0], 1.234);
    EXPECT_EQ(read_csv("1.234,2,3,4", Interaction::distance).value().at(0).place[0], 1.234);
}

}  // namespace
}  // namespace holdfast::pairsum
