//! A 5 by 7 bitmap font, with only the characters of the heat map's legend.

use glam::IVec2;

/// A glyph's width, with the gap after it.
const ADVANCE: i32 = 6;

/// Each sheet's characters, and their rows of dots.
const SHEETS: [(&str, [&str; 7]); 2] = [
    (
        "0123456789+",
        [
            ".###. ..#.. .###. ####. ...#. ##### .###. ##### .###. .###. .....",
            "#...# .##.. #...# ....# ..##. #.... #.... ....# #...# #...# ..#..",
            "#...# ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...# ..#..",
            "#...# ..#.. ...#. .###. #..#. ....# ####. ..#.. .###. .#### #####",
            "#...# ..#.. ..#.. ....# ##### ....# #...# ..#.. #...# ....# ..#..",
            "#...# ..#.. .#... ....# ...#. #...# #...# ..#.. #...# ....# ..#..",
            ".###. .###. ##### ####. ...#. .###. .###. ..#.. .###. .###. .....",
        ],
    ),
    (
        "ABDEOPRSTXY",
        [
            ".###. ####. ####. ##### .###. ####. ####. .#### ##### #...# #...#",
            "#...# #...# #...# #.... #...# #...# #...# #.... ..#.. #...# #...#",
            "#...# #...# #...# #.... #...# #...# #...# #.... ..#.. .#.#. .#.#.",
            "##### ####. #...# ####. #...# ####. ####. .###. ..#.. ..#.. ..#..",
            "#...# #...# #...# #.... #...# #.... #.#.. ....# ..#.. .#.#. ..#..",
            "#...# #...# #...# #.... #...# #.... #..#. ....# ..#.. #...# ..#..",
            "#...# ####. ####. ##### .###. #.... #...# ####. ..#.. #...# ..#..",
        ],
    ),
];

/// Whether `text` covers `dot`, which is measured from the middle of the text's top edge. Unknown
/// letters are blank.
pub(super) fn covers(text: &str, dot: IVec2) -> bool {
    let look_up = || {
        let x = usize::try_from(dot.x + (text.len() as i32 * ADVANCE - 1) / 2).ok()?;
        let letter = text.chars().nth(x / ADVANCE as usize)?;
        let column = x % ADVANCE as usize;
        let (glyph, rows) =
            SHEETS.iter().find_map(|(letters, rows)| Some((letters.find(letter)?, rows)))?;
        rows.get(usize::try_from(dot.y).ok()?)?.chars().nth(glyph * ADVANCE as usize + column)
    };
    look_up() == Some('#')
}
