from advisor import text_table


def test_columns_line_up_by_their_width_on_the_screen():
    rows = [["修复登录", "$1"], ["go 🚀", "$10"], ["cafe\u0301", "$2"], ["plain", "$3"]]
    assert text_table.lines(rows, "<>") == ["修复登录   $1", "go 🚀     $10", "cafe\u0301       $2", "plain      $3"]
