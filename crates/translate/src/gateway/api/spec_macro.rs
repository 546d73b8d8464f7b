/// Declares specs in which every field may be left out.
macro_rules! specs {
    ($($item:item)*) => {
        $(
            #[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
            #[serde(default, rename_all = "camelCase")]
            $item
        )*
    };
}
pub(super) use specs;
