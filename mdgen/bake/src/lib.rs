//! `#[derive(Bake)]`, for the structs and enums of `tilecc-machine`.
//!
//! The printed expression names the type by its module's path, so the module and the fields must be public.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields};

#[proc_macro_derive(Bake)]
pub fn derive_bake(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    let name = &input.ident;
    let arms = match &input.data {
        Data::Struct(data) => vec![arm(quote!(#name), &name.to_string(), &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let tag = &variant.ident;
                arm(quote!(#name::#tag), &format!("{name}::{tag}"), &variant.fields)
            })
            .collect(),
        Data::Union(_) => {
            return syn::Error::new_spanned(name, "a union cannot be baked").to_compile_error().into();
        }
    };
    quote! {
        impl crate::bake::Bake for #name {
            fn bake(&self, out: &mut String) {
                out.push_str(concat!(module_path!(), "::"));
                match self { #(#arms)* }
            }
        }
    }
    .into()
}

/// The match arm that prints one constructor. Braces with member names suit all three kinds of fields.
fn arm(path: TokenStream, spelling: &str, fields: &Fields) -> TokenStream {
    let members: Vec<_> = fields.members().collect();
    let labels = members.iter().map(|member| format!("{}:", quote!(#member)));
    let values: Vec<_> = (0..members.len()).map(|index| format_ident!("field{index}")).collect();
    quote! {
        #path { #(#members: #values),* } => {
            out.push_str(concat!(#spelling, "{"));
            #(
                out.push_str(#labels);
                crate::bake::Bake::bake(#values, out);
                out.push(',');
            )*
            out.push('}');
        }
    }
}
