# Turns a tool's --help into a page of section 1.
#
# awk -v version=V -v date=D -v tool=NAME -v summary=TEXT -f man/tool.awk HELP
#
# The usage lines are the synopsis. A line indented by two starts an item of a list, whose text is
# its second column and the lines indented further.

BEGIN {
    printf ".TH %s 1 %s \"DTL %s\" \"DTL Manual\"\n", toupper(tool), date, version
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.nf\n", tool, summary
}

{
    gsub(/\\/, "\\e")
    gsub(/-/, "\\-")
}

!described && /^([Uu]sage:| )/ { sub(/^([Uu]sage:)? */, ""); print; next }
!described { described = 1; print ".fi\n.SH DESCRIPTION"; if (/^$/) next }

/^$/ { paragraph = 1; in_item = 0; next }

/^[A-Z][A-Za-z ]*:$/ { print ".SS " substr($0, 1, length($0) - 1); paragraph = 0; next }

/^  ([^ ]|    \\-)/ {
    sub(/^ */, "")
    in_item = 1
    paragraph = 0
    if (match($0, /   */))
        printf ".TP\n\\fB%s\\fP\n\\&%s\n", substr($0, 1, RSTART - 1), substr($0, RSTART + RLENGTH)
    else
        printf ".TP\n\\fB%s\\fP\n", $0
    next
}

{
    if (paragraph || (in_item && !/^ /))
        print ".PP"
    paragraph = 0
    in_item = in_item && /^ /
    sub(/^ */, "")
    print "\\&" $0
}

END { print ".SH SEE ALSO\n.BR dtl (7)" }
