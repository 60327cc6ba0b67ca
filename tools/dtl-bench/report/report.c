#include "tools/dtl-bench/report/report.h"

#include "tools/dtl-bench/report/targets.h"

#include <stdio.h>
#include <string.h>

static void print_cost(double cost, const char *unit)
{
    static const char *const time_units[] = {"ns", "us", "ms", "s"};
    if (strcmp(unit, time_units[0]) == 0)
        for (size_t i = 1; i < 4 && cost >= 1000; i++) {
            cost /= 1000;
            unit = time_units[i];
        }
    printf(" %7.*f %-4s", cost < 10 ? 2 : cost < 100 ? 1 : 0, cost, unit);
}

static void print_key(const struct figure *figure)
{
    printf("%-9s %-12s %9zu  %-30s", figure->layout, figure->case_name, figure->size,
           figure->contender);
}

static void print_key_heading(void)
{
    printf("%-9s %-12s %9s  %-30s %7s     ", "layout", "case", "size", "contender", "median");
}

static void print_figures(void)
{
    print_key_heading();
    printf(" spread\n");
    for (size_t i = 0; i < results.figure_count; i++) {
        const struct figure *figure = &results.figures[i];
        double spread = upper_quartile(figure) - lower_quartile(figure);
        print_key(figure);
        print_cost(median(figure), figure->unit);
        printf(" %5.0f%%\n", spread > 0 ? 100 * spread / median(figure) : 0);
    }
}

static void print_comparisons(void)
{
    struct comparison row;
    struct comparison_cursor cursor = {0};
    for (bool first = true; next_comparison(&cursor, &row); first = false) {
        if (first) {
            printf("\nThe ratio is the baseline's cost over the contender's: more is better.\n");
            print_key_heading();
            printf(" %8s %7s  %-7s %s\n", "ratio", "target", "verdict", "baseline");
        }
        print_key(row.figure);
        print_cost(median(row.figure), row.figure->unit);
        printf(" %8.2f ", row.ratio);
        if (row.target > 0)
            printf("%7.2f", row.target);
        else
            printf("%7s", "-");
        printf("  %-7s %s\n", row.verdict, row.baseline);
    }
}

void write_table(void)
{
    print_figures();
    print_comparisons();
    for (size_t i = 0; i < results.absent_count; i++)
        printf("absent: %s\n", results.absent[i]);
}

static void print_csv_figure(const char *kind, const struct figure *figure)
{
    printf("%s,%s,%s,%zu,%s,%s,%.6g,%.6g,%.6g,%zu,", kind, figure->layout, figure->case_name,
           figure->size, figure->contender, figure->unit, median(figure), lower_quartile(figure),
           upper_quartile(figure), figure->sample_count);
}

void write_csv(void)
{
    printf("kind,layout,case,size,contender,unit,median,lower_quartile,upper_quartile,samples,"
           "baseline,baseline_median,ratio,target,verdict\n");
    for (size_t i = 0; i < results.figure_count; i++) {
        print_csv_figure("figure", &results.figures[i]);
        printf(",,,,\n");
    }
    struct comparison row;
    for (struct comparison_cursor cursor = {0}; next_comparison(&cursor, &row);) {
        print_csv_figure("target", row.figure);
        printf("%s,%.6g,%.4g,%.4g,%s\n", row.baseline, row.baseline_cost, row.ratio, row.target,
               row.verdict);
    }
    for (size_t i = 0; i < results.absent_count; i++)
        printf("absent,,,,%s,,,,,,,,,,\n", results.absent[i]);
}

static void open_json_figure(const struct figure *figure, bool first)
{
    printf("%s\n    {\"layout\": \"%s\", \"case\": \"%s\", \"size\": %zu, \"contender\": \"%s\", "
           "\"unit\": \"%s\", \"median\": %.6g, \"lower_quartile\": %.6g, "
           "\"upper_quartile\": %.6g, \"samples\": %zu",
           first ? "" : ",", figure->layout, figure->case_name, figure->size, figure->contender,
           figure->unit, median(figure), lower_quartile(figure), upper_quartile(figure),
           figure->sample_count);
}

void write_json(void)
{
    printf("{\n  \"figures\": [");
    for (size_t i = 0; i < results.figure_count; i++) {
        open_json_figure(&results.figures[i], i == 0);
        printf("}");
    }

    printf("\n  ],\n  \"targets\": [");
    struct comparison row;
    struct comparison_cursor cursor = {0};
    for (bool first = true; next_comparison(&cursor, &row); first = false) {
        open_json_figure(row.figure, first);
        printf(", \"baseline\": \"%s\", \"baseline_median\": %.6g, \"ratio\": %.4g, "
               "\"target\": %.4g, \"verdict\": \"%s\"}",
               row.baseline, row.baseline_cost, row.ratio, row.target, row.verdict);
    }

    printf("\n  ],\n  \"absent\": [");
    for (size_t i = 0; i < results.absent_count; i++)
        printf("%s\"%s\"", i == 0 ? "" : ", ", results.absent[i]);
    printf("]\n}\n");
}

void write_samples(void)
{
    for (size_t i = 0; i < results.figure_count; i++) {
        const struct figure *figure = &results.figures[i];
        for (size_t sample = 0; sample < figure->sample_count; sample++)
            printf("%s,%s,%zu,%s,%s,%.6g\n", figure->layout, figure->case_name, figure->size,
                   figure->contender, figure->unit, figure->samples[sample]);
    }
    for (size_t i = 0; i < results.absent_count; i++)
        printf("absent,%s\n", results.absent[i]);
}
